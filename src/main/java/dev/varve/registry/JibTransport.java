package dev.varve.registry;

import com.google.api.client.http.HttpTransport;
import com.google.api.client.http.LowLevelHttpRequest;
import com.google.api.client.http.LowLevelHttpResponse;
import com.google.cloud.tools.jib.api.LogEvent;
import com.google.cloud.tools.jib.http.FailoverHttpClient;
import dev.varve.Content;
import dev.varve.net.Hosts;
import dev.varve.net.Reply;
import dev.varve.net.TransientException;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.net.URI;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Carries Jib's requests over Varve's connections. Jib's own transport knows neither proxy
 * variables nor private authorities, spends a minute on a plain HTTP registry, and after a time-out
 * replays a body into the same upload.
 */
final class JibTransport extends HttpTransport {
  private final Access access;
  private final String attempted;

  private JibTransport(Access access, String attempted) {
    this.access = access;
    this.attempted = attempted;
  }

  /** A client that never retries; {@code attempted} completes "cannot ..." in its errors. */
  static FailoverHttpClient client(Access access, String attempted) {
    Supplier<HttpTransport> transport = () -> new JibTransport(access, attempted);
    Consumer<LogEvent> noLog = event -> {};
    try {
      // Jib does not export the one constructor that takes a transport. Every push test covers it.
      Constructor<FailoverHttpClient> constructor =
          FailoverHttpClient.class.getDeclaredConstructor(
              boolean.class,
              boolean.class,
              Consumer.class,
              Supplier.class,
              Supplier.class,
              boolean.class);
      constructor.setAccessible(true);
      boolean allowHttp = true;
      boolean retry = false;
      return constructor.newInstance(allowHttp, allowHttp, noLog, transport, transport, retry);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("this version of Jib Core takes no transport", e);
    }
  }

  @Override
  protected LowLevelHttpRequest buildRequest(String method, String url) {
    return new LowLevelHttpRequest() {
      @Override
      public void addHeader(String name, String value) {
        // Jib's writes have no header that matters but the content type.
      }

      @Override
      public LowLevelHttpResponse execute() throws IOException {
        return getStreamingContent() == null
            ? send(method, url, Map.of(), null)
            : send(
                method,
                url,
                Map.of("Content-Type", getContentType()),
                getStreamingContent()::writeTo);
      }
    };
  }

  private LowLevelHttpResponse send(
      String method, String url, Map<String, String> headers, @Nullable Content body)
      throws IOException {
    Server server = access.server();
    Reply reply = server.send(method, locate(url), headers, body, access.scopes());
    if (reply.isSuccess()) {
      return new JibResponse(reply);
    }
    IOException failure = server.failure(reply, attempted);
    boolean uploadIsLost =
        reply.status() == 404 && !method.equals("POST") && url.contains("/blobs/uploads/");
    throw uploadIsLost
        ? new TransientException("cannot " + attempted + ": the registry lost the upload", failure)
        : failure;
  }

  /**
   * Jib always writes https, and a registry behind a TLS proxy often writes http, so the registry's
   * own addresses get the scheme that it is known to speak.
   */
  private URI locate(String url) throws IOException {
    URI root = access.server().root();
    URI named = URI.create(url);
    if (root.getRawAuthority().equalsIgnoreCase(named.getRawAuthority())) {
      return URI.create(root.getScheme() + ":" + named.getRawSchemeSpecificPart());
    }
    if (!Hosts.mayLead(root, named)) {
      throw new IOException(
          "cannot %s: the registry points to %s; expected an https address"
              .formatted(attempted, Hosts.printable(named)));
    }
    return named;
  }
}
