package dev.varve.net;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpHeaders;
import java.util.Optional;

/** A server's answer; {@code uri} is where it came from after any redirects. */
public record Reply(URI uri, int status, HttpHeaders headers, InputStream body)
    implements Closeable {

  public boolean isSuccess() {
    return status / 100 == 2;
  }

  public Optional<String> header(String name) {
    return headers.firstValue(name);
  }

  /** The exception for a status that was not wanted: a transient one if waiting may help. */
  public IOException failure(String message) {
    return Failures.ofStatus(status, header("Retry-After"), message);
  }

  @Override
  public void close() throws IOException {
    body.close();
  }
}
