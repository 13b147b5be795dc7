package dev.varve.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.Varve;
import dev.varve.VarveException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Sends one request without a body and follows its redirects. Retrying is left to the caller. */
public final class Http {
  private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);
  private static final int MAX_REDIRECTS = 10;
  private static final String AUTHORIZATION = "Authorization";

  private final Network network;

  public Http(Network network) {
    this.network = network;
  }

  public static String userAgent() {
    return "varve/" + Varve.version();
  }

  /** The value of an authorization header for {@code USER:PASSWORD}. */
  public static String basic(String userAndPassword) {
    return "Basic " + Base64.getEncoder().encodeToString(userAndPassword.getBytes(UTF_8));
  }

  /** An Authorization header, or a password in {@code uri}, goes to that origin and no other. */
  public Reply send(String method, URI uri, Map<String, String> headers) throws IOException {
    network.requireOnline(Hosts.printable(uri));
    Map<String, String> sent = new HashMap<>(headers);
    if (uri.getUserInfo() != null) {
      sent.putIfAbsent(AUTHORIZATION, basic(uri.getUserInfo()));
    }
    URI current = uri;
    for (int hop = 0; hop <= MAX_REDIRECTS; hop++) {
      Reply reply = exchange(method, current, sent);
      Optional<String> location = reply.header("Location");
      if (!REDIRECTS.contains(reply.status()) || location.isEmpty()) {
        return reply;
      }
      reply.close();
      current = follow(current, location.get());
      if (!Hosts.sameOrigin(uri, current)) {
        sent.remove(AUTHORIZATION);
      }
    }
    throw new IOException(Hosts.printable(uri) + " redirects over " + MAX_REDIRECTS + " times");
  }

  private static URI follow(URI from, String location) throws IOException {
    URI to;
    try {
      to = from.resolve(location.replace(" ", "%20"));
    } catch (IllegalArgumentException e) {
      // The cause is left out: it quotes the address, which may be signed.
      throw new IOException(Hosts.printable(from) + " redirects to a malformed address");
    }
    boolean allowed =
        Hosts.isSecure(to) || (!Hosts.isSecure(from) && "http".equals(to.getScheme()));
    if (!allowed || to.getHost() == null) {
      throw new IOException(
          "%s redirects to %s; expected an https address"
              .formatted(Hosts.printable(from), Hosts.printable(to)));
    }
    return to;
  }

  private Reply exchange(String method, URI uri, Map<String, String> headers) throws IOException {
    Duration stall = network.patience().stall();
    HttpRequest.Builder request =
        HttpRequest.newBuilder(uri).timeout(stall).header("User-Agent", userAgent());
    if (!method.equals("GET")) {
      request.method(method, HttpRequest.BodyPublishers.noBody());
    }
    headers.forEach(request::header);
    // A java.net.Authenticator would take over the servers' challenges along with the proxy's.
    network
        .proxy(uri)
        .map(URI::getUserInfo)
        .ifPresent(user -> request.header("Proxy-Authorization", basic(user)));
    try {
      var response = network.http().send(request.build(), HttpResponse.BodyHandlers.ofPublisher());
      Body body = new Body(uri, stall);
      response.body().subscribe(body);
      return new Reply(uri, response.statusCode(), response.headers(), body);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while asking " + Hosts.printable(uri));
    } catch (IOException e) {
      // TLS is set up inside the client, which wraps a complaint about a certificate file.
      if (e.getCause() instanceof VarveException complaint) {
        throw complaint;
      }
      throw Failures.ofConnection(uri, e);
    }
  }
}
