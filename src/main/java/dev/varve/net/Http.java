package dev.varve.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.Content;
import dev.varve.Varve;
import dev.varve.VarveException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The HTTP client: sends a request and follows its redirects. Retrying is left to the caller. */
public final class Http {
  private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);
  private static final int MAX_REDIRECTS = 10;
  private static final int MAX_SHORT_BODY = 1 << 20;

  /** A registry may check and move gigabytes before it answers a write. */
  private static final int STALLS_PER_WRITE = 5;

  private static final String AUTHORIZATION = "Authorization";

  private final Network network;

  public Http(Network network) {
    this.network = network;
  }

  /** The value of an authorization header for {@code USER:PASSWORD}. */
  public static String basic(String userAndPassword) {
    return "Basic " + Base64.getEncoder().encodeToString(userAndPassword.getBytes(UTF_8));
  }

  public Reply send(String method, URI uri, Map<String, String> headers) throws IOException {
    return send(method, uri, headers, null);
  }

  /** An Authorization header, or a password in {@code uri}, goes to that origin and no other. */
  public Reply send(String method, URI uri, Map<String, String> headers, @Nullable Content body)
      throws IOException {
    network.requireOnline(Hosts.printable(uri));
    Map<String, String> sent = new HashMap<>(headers);
    if (uri.getUserInfo() != null) {
      sent.putIfAbsent(AUTHORIZATION, basic(uri.getUserInfo()));
    }
    URI current = uri;
    for (int hop = 0; hop <= MAX_REDIRECTS; hop++) {
      Reply reply = exchange(method, current, sent, body);
      Optional<String> location = reply.header("Location");
      if (!REDIRECTS.contains(reply.status()) || location.isEmpty()) {
        return reply;
      }
      current = follow(current, location.get());
      if (!Hosts.sameOrigin(uri, current)) {
        if (body != null) {
          // A body may hold a secret too, as a request for a token does.
          return reply;
        }
        sent.remove(AUTHORIZATION);
      }
    }
    throw new IOException(Hosts.printable(uri) + " redirects over " + MAX_REDIRECTS + " times");
  }

  /** The address that the Location header of a reply from {@code from} names. */
  public static URI resolve(URI from, String location) throws IOException {
    try {
      return from.resolve(location.replace(" ", "%20"));
    } catch (IllegalArgumentException e) {
      // The cause is left out: it quotes the address, which may be signed.
      throw new IOException(Hosts.printable(from) + " redirects to a malformed address");
    }
  }

  private static URI follow(URI from, String location) throws IOException {
    URI to = resolve(from, location);
    if (!Hosts.mayLead(from, to)) {
      throw new IOException(
          "%s redirects to %s; expected an https address"
              .formatted(Hosts.printable(from), Hosts.printable(to)));
    }
    return to;
  }

  private Reply exchange(
      String method, URI uri, Map<String, String> headers, @Nullable Content body)
      throws IOException {
    Duration stall = network.retryPolicy().stall();
    RequestBody upload = new RequestBody(uri, stall);
    HttpRequest.Builder request = request(uri, headers);
    if (!method.equals("GET")) {
      request.method(method, body == null ? HttpRequest.BodyPublishers.noBody() : upload);
    }
    var pending =
        network.http().sendAsync(request.build(), HttpResponse.BodyHandlers.ofPublisher());
    try {
      if (body != null) {
        upload.send(body, pending);
      }
      boolean isRead = method.equals("GET") || method.equals("HEAD");
      var response = await(pending, uri, isRead ? stall : stall.multipliedBy(STALLS_PER_WRITE));
      network.noteAnswer(uri);
      if (response.body() == null) {
        // The JDK's client gives no body for a proxy's 407 to a CONNECT.
        return new Reply(
            uri, response.statusCode(), response.headers(), InputStream.nullInputStream());
      }
      ReplyBody stream = new ReplyBody(uri, stall);
      response.body().subscribe(stream);
      boolean isDownload = method.equals("GET") && response.statusCode() / 100 == 2;
      return new Reply(
          uri, response.statusCode(), response.headers(), isDownload ? stream : buffered(stream));
    } finally {
      if (!pending.isDone()) {
        pending.cancel(true);
      }
    }
  }

  private HttpRequest.Builder request(URI uri, Map<String, String> headers) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(uri).header("User-Agent", "varve/" + Varve.version());
    headers.forEach(request::header);
    // A java.net.Authenticator would take over the servers' challenges along with the proxy's.
    network
        .proxy(uri)
        .map(URI::getUserInfo)
        .ifPresent(user -> request.header("Proxy-Authorization", basic(user)));
    return request;
  }

  /** Reading a short body at once frees its connection for the next request. */
  private static InputStream buffered(InputStream body) throws IOException {
    try (body) {
      return new ByteArrayInputStream(body.readNBytes(MAX_SHORT_BODY));
    }
  }

  private <T> T await(Future<T> pending, URI uri, Duration limit) throws IOException {
    try {
      return pending.get(limit.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while asking " + Hosts.printable(uri));
    } catch (TimeoutException e) {
      throw new TransientException(
          Hosts.printable(uri) + " did not answer in " + limit.toSeconds() + " s", e);
    } catch (ExecutionException e) {
      // TLS is set up inside the client, so a complaint about a certificate file arrives here.
      if (e.getCause() instanceof VarveException complaint) {
        throw complaint;
      }
      throw Failures.ofConnection(
          uri, Objects.requireNonNullElse(e.getCause(), e), network.hasAnswered(uri));
    }
  }
}
