package dev.varve.storage.net;

import com.google.common.base.Suppliers;
import dev.varve.Background;
import dev.varve.format.url.Url;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.apache.http.HttpClientConnection;
import org.apache.http.HttpException;
import org.apache.http.HttpHost;
import org.apache.http.HttpRequest;
import org.apache.http.HttpResponse;
import org.apache.http.client.config.RequestConfig;
import org.apache.http.client.methods.CloseableHttpResponse;
import org.apache.http.client.methods.RequestBuilder;
import org.apache.http.client.protocol.HttpClientContext;
import org.apache.http.config.RegistryBuilder;
import org.apache.http.config.SocketConfig;
import org.apache.http.conn.socket.ConnectionSocketFactory;
import org.apache.http.conn.socket.LayeredConnectionSocketFactory;
import org.apache.http.conn.util.PublicSuffixMatcher;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.impl.conn.PoolingHttpClientConnectionManager;
import org.apache.http.protocol.HttpContext;
import org.apache.http.protocol.HttpRequestExecutor;

/**
 * Apache HttpClient with a connection pool, TLS and proxies, and with no retries, redirects or
 * decompression of its own.
 */
final class ApacheClient {
  private static final String PROXY_AUTHORIZATION = "Proxy-Authorization";

  private final CloseableHttpClient client;

  ApacheClient(Supplier<SSLContext> context, Duration stall) {
    // A run that speaks only plain HTTP should not wait for TLS and the trust store to load.
    Supplier<SSLContext> tls = Suppliers.memoize(context::get);
    var pool =
        new PoolingHttpClientConnectionManager(
            RegistryBuilder.<ConnectionSocketFactory>create()
                .register("http", new Sockets(false, tls))
                .register("https", new Sockets(true, tls))
                .build(),
            (route, config) -> new Connection(stall),
            ApacheClient::resolve);
    pool.setMaxTotal(Integer.MAX_VALUE);
    pool.setDefaultMaxPerRoute(Integer.MAX_VALUE);
    pool.setValidateAfterInactivity(100);
    // The time-out for connecting, for opening a tunnel and for the TLS handshake.
    pool.setDefaultSocketConfig(
        SocketConfig.custom().setSoTimeout((int) stall.toMillis() / 3).build());
    client =
        HttpClients.custom()
            .setConnectionManager(pool)
            .setRequestExecutor(new Exchanges(stall))
            // Only cookies need the list of public suffixes, which is slow to load.
            .setPublicSuffixMatcher(new PublicSuffixMatcher(List.of(), List.of()))
            .disableCookieManagement()
            .disableAuthCaching()
            .disableAutomaticRetries()
            .disableConnectionState()
            .disableContentCompression()
            .disableRedirectHandling()
            .build();
  }

  /** Throws a SocketTimeoutException if the server, once asked, is silent for {@code limit}. */
  CloseableHttpResponse execute(RequestBuilder request, Optional<URI> proxy, Duration limit)
      throws IOException {
    HttpClientContext context = new HttpClientContext();
    RequestConfig.Builder config =
        RequestConfig.custom()
            .setSocketTimeout((int) limit.toMillis())
            .setAuthenticationEnabled(false)
            .setNormalizeUri(false);
    proxy.ifPresent(via -> config.setProxy(new HttpHost(via.getHost(), Hosts.port(via))));
    proxy
        .map(URI::getUserInfo)
        .ifPresent(user -> context.setAttribute(PROXY_AUTHORIZATION, Url.basicAuthorization(user)));
    return client.execute(request.setConfig(config.build()).build(), context);
  }

  /** A look-up cannot be interrupted, but waiting for one can. */
  private static InetAddress[] resolve(String host) throws UnknownHostException {
    try {
      return Background.await(Background.once("varve-dns", () -> InetAddress.getAllByName(host)));
    } catch (IOException e) {
      throw new UnknownHostException(host);
    }
  }

  /** What Apache's exchange of a request for a response lacks. */
  private static final class Exchanges extends HttpRequestExecutor {
    private final Duration stall;

    Exchanges(Duration stall) {
      this.stall = stall;
    }

    /** A server that refuses an upload may answer and hang up before it has read the body. */
    @Override
    protected HttpResponse doSendRequest(
        HttpRequest request, HttpClientConnection connection, HttpContext context)
        throws IOException, HttpException {
      try {
        return super.doSendRequest(request, connection, context);
      } catch (Connection.WriteException broken) {
        try {
          HttpResponse early = doReceiveResponse(request, connection, context);
          early.setHeader("Connection", "close");
          return early;
        } catch (IOException noReply) {
          throw broken;
        }
      }
    }

    /** Sends a proxy its password unasked, and keeps its refusal from passing as the server's. */
    @Override
    public HttpResponse execute(
        HttpRequest request, HttpClientConnection connection, HttpContext context)
        throws IOException, HttpException {
      boolean isConnect = request.getRequestLine().getMethod().equals("CONNECT");
      if (context.getAttribute(PROXY_AUTHORIZATION) instanceof String value
          && (isConnect || !HttpClientContext.adapt(context).getHttpRoute().isTunnelled())) {
        request.setHeader(PROXY_AUTHORIZATION, value);
      }
      if (!isConnect) {
        HttpResponse response = super.execute(request, connection, context);
        // The longer wait for the reply to a write does not extend to that reply's body.
        connection.setSocketTimeout((int) stall.toMillis());
        return response;
      }
      try {
        HttpResponse response = super.execute(request, connection, context);
        int status = response.getStatusLine().getStatusCode();
        if (status != 200 && status != 407) {
          throw new IOException("the proxy refuses a tunnel with HTTP " + status);
        }
        return response;
      } catch (SocketTimeoutException e) {
        throw new ConnectException("the proxy does not answer");
      }
    }
  }

  /** Sockets made from channels, since only those end a wait when the thread is interrupted. */
  private record Sockets(boolean secure, Supplier<SSLContext> tls)
      implements LayeredConnectionSocketFactory {
    @Override
    public Socket createSocket(HttpContext context) throws IOException {
      return SocketChannel.open().socket();
    }

    @Override
    public Socket connectSocket(
        int timeout,
        Socket socket,
        HttpHost host,
        InetSocketAddress remote,
        InetSocketAddress local,
        HttpContext context)
        throws IOException {
      try {
        socket.connect(remote, socket.getSoTimeout());
      } catch (IOException e) {
        socket.close();
        throw new ConnectException("cannot connect");
      }
      return secure
          ? createLayeredSocket(socket, host.getHostName(), remote.getPort(), context)
          : socket;
    }

    @Override
    public Socket createLayeredSocket(Socket plain, String host, int port, HttpContext context)
        throws IOException {
      SSLSocket socket =
          (SSLSocket) tls.get().getSocketFactory().createSocket(plain, host, port, true);
      SSLParameters parameters = socket.getSSLParameters();
      parameters.setEndpointIdentificationAlgorithm("HTTPS");
      socket.setSSLParameters(parameters);
      try {
        socket.startHandshake();
      } catch (SocketTimeoutException e) {
        plain.close();
        throw new ConnectException("the TLS handshake timed out");
      }
      return socket;
    }
  }
}
