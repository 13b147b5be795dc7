package dev.varve.storage.net;

import static java.util.Objects.requireNonNull;

import dev.varve.Content;
import dev.varve.Varve;
import dev.varve.format.url.Url;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.http.HttpHeaders;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.http.Header;
import org.apache.http.HttpEntity;
import org.apache.http.client.methods.CloseableHttpResponse;
import org.apache.http.client.methods.RequestBuilder;
import org.apache.http.entity.ByteArrayEntity;
import org.apache.http.entity.EntityTemplate;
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

  public Reply send(String method, URI uri, Map<String, String> headers) throws IOException {
    return send(method, uri, headers, null);
  }

  /** An Authorization header, or a password in {@code uri}, goes to that origin and no other. */
  public Reply send(String method, URI uri, Map<String, String> headers, @Nullable Content body)
      throws IOException {
    network.requireOnline(Hosts.printable(uri));
    Map<String, String> sent = new HashMap<>(headers);
    if (uri.getUserInfo() != null) {
      sent.putIfAbsent(AUTHORIZATION, Url.basicAuthorization(uri.getUserInfo()));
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
    boolean isRead = method.equals("GET") || method.equals("HEAD");
    RequestBuilder request =
        RequestBuilder.create(method)
            .setUri(uri)
            .setHeader("Host", Hosts.header(uri))
            .setHeader("User-Agent", "varve/" + Varve.version());
    headers.forEach(request::setHeader);
    if (!isRead) {
      request.setEntity(body == null ? new ByteArrayEntity(new byte[0]) : entity(body));
    }
    CloseableHttpResponse response =
        execute(request, isRead ? stall : stall.multipliedBy(STALLS_PER_WRITE));
    network.noteAnswer(uri);
    Map<String, List<String>> received = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (Header header : response.getAllHeaders()) {
      received.computeIfAbsent(header.getName(), name -> new ArrayList<>()).add(header.getValue());
    }
    int status = response.getStatusLine().getStatusCode();
    ReplyBody stream = new ReplyBody(uri, stall, response);
    boolean isDownload = method.equals("GET") && status / 100 == 2;
    return new Reply(
        uri,
        status,
        HttpHeaders.of(received, (name, value) -> true),
        isDownload ? stream : buffered(stream));
  }

  private CloseableHttpResponse execute(RequestBuilder request, Duration limit) throws IOException {
    URI uri = request.getUri();
    try {
      return network.client().execute(request, network.proxy(uri), limit);
    } catch (UncheckedIOException e) {
      throw requireNonNull(e.getCause());
    } catch (IOException e) {
      Failures.checkInterrupt("asking", uri);
      throw e instanceof SocketTimeoutException
          ? new TransientException(
              Hosts.printable(uri) + " did not answer in " + limit.toSeconds() + " s", e)
          : Failures.ofConnection(uri, e, network.hasAnswered(uri));
    }
  }

  /** The content's own failures leave unchecked, so as not to be taken for the connection's. */
  private static HttpEntity entity(Content body) {
    return new EntityTemplate(
        out -> {
          try {
            body.writeTo(out);
          } catch (Connection.WriteException e) {
            throw e;
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  /** Reading a short body at once frees its connection for the next request. */
  private static InputStream buffered(InputStream body) throws IOException {
    try (body) {
      return new ByteArrayInputStream(body.readNBytes(MAX_SHORT_BODY));
    }
  }
}
