package dev.varve.storage.net;

import com.google.common.net.InetAddresses;
import dev.varve.format.url.Url;
import java.net.InetAddress;
import java.net.URI;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;

/** A URL's host, port and origin, read from its text with no DNS look-up. */
public final class Hosts {
  private Hosts() {}

  /** The host in lower case; empty if there is none. */
  static String of(URI uri) {
    return Objects.requireNonNullElse(uri.getHost(), "").toLowerCase(Locale.ROOT);
  }

  static int port(URI uri) {
    return uri.getPort() >= 0 ? uri.getPort() : isSecure(uri) ? 443 : 80;
  }

  /** The Host header. It omits a default port, as the signature of a presigned URL expects. */
  static String header(URI uri) {
    return uri.getHost() + (port(uri) == (isSecure(uri) ? 443 : 80) ? "" : ":" + port(uri));
  }

  static Optional<InetAddress> literal(String host) {
    String bare = host.replace("[", "").replace("]", "");
    return InetAddresses.isInetAddress(bare)
        ? Optional.of(InetAddresses.forString(bare))
        : Optional.empty();
  }

  public static boolean isSecure(URI uri) {
    return "https".equalsIgnoreCase(uri.getScheme());
  }

  public static boolean isLoopback(URI uri) {
    String host = of(uri);
    return host.equals("localhost")
        || literal(host).map(InetAddress::isLoopbackAddress).orElse(false);
  }

  public static boolean sameOrigin(URI one, URI other) {
    return isSecure(one) == isSecure(other)
        && of(one).equals(of(other))
        && port(one) == port(other);
  }

  /** Whether a server at {@code from} may send a client to {@code to}: never out of TLS. */
  public static boolean mayLead(URI from, URI to) {
    return to.getHost() != null
        && (isSecure(to) || (!isSecure(from) && "http".equals(to.getScheme())));
  }

  /** An address for messages: without the password or the signature that it may carry. */
  public static String printable(URI uri) {
    return Url.of(uri.toString()).printable();
  }
}
