package dev.varve.storage.net;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpHeaders;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/**
 * An HTTP response; {@code uri} is where it came from after any redirects. Only a successful GET
 * holds a connection and must be closed.
 */
public record Reply(URI uri, int status, HttpHeaders headers, InputStream body)
    implements Closeable {
  /** 520 to 524 are how Cloudflare reports an origin that is down. */
  private static final Set<Integer> TRANSIENT =
      Set.of(408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524);

  /** Whether the server may answer otherwise a little later. */
  public boolean isTransient() {
    return TRANSIENT.contains(status);
  }

  public boolean isSuccess() {
    return status / 100 == 2;
  }

  public Optional<String> header(String name) {
    return headers.firstValue(name);
  }

  /** The exception for a status that was not wanted: a transient one if waiting may help. */
  public IOException failure(String message) {
    Duration delay = header("Retry-After").map(Failures::delay).orElse(Duration.ZERO);
    return isTransient() ? new TransientException(message, delay) : new IOException(message);
  }

  @Override
  public void close() throws IOException {
    body.close();
  }
}
