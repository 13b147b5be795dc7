package dev.varve.net;

import java.security.SecureRandom;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLContextSpi;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLServerSocketFactory;
import javax.net.ssl.SSLSessionContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * An SSLContext that loads TLS and the trust store at the first handshake. The JDK's HTTP client
 * would load both on creation, which a build that speaks only to loopback should not wait for.
 */
final class LazyTls extends SSLContextSpi {
  private final Authorities authorities;
  private @Nullable SSLContext real;

  private LazyTls(Authorities authorities) {
    this.authorities = authorities;
  }

  static SSLContext trusting(Authorities authorities) {
    return new SSLContext(new LazyTls(authorities), null, "TLS") {};
  }

  private synchronized SSLContext real() {
    if (real == null) {
      real = authorities.context();
    }
    return real;
  }

  @Override
  protected void engineInit(KeyManager[] keys, TrustManager[] trust, SecureRandom random) {
    throw new UnsupportedOperationException("this context sets itself up");
  }

  @Override
  protected SSLSocketFactory engineGetSocketFactory() {
    return real().getSocketFactory();
  }

  @Override
  protected SSLServerSocketFactory engineGetServerSocketFactory() {
    return real().getServerSocketFactory();
  }

  @Override
  protected SSLEngine engineCreateSSLEngine() {
    return real().createSSLEngine();
  }

  @Override
  protected SSLEngine engineCreateSSLEngine(String host, int port) {
    return real().createSSLEngine(host, port);
  }

  @Override
  protected SSLSessionContext engineGetServerSessionContext() {
    return real().getServerSessionContext();
  }

  @Override
  protected SSLSessionContext engineGetClientSessionContext() {
    return real().getClientSessionContext();
  }
}
