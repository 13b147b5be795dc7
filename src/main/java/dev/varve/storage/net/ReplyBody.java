package dev.varve.storage.net;

import dev.varve.BulkInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.time.Duration;
import org.apache.http.client.methods.CloseableHttpResponse;
import org.jspecify.annotations.Nullable;

/** An HTTP response body whose failures name the URL and can be retried. */
final class ReplyBody extends BulkInputStream {
  private final URI uri;
  private final Duration stall;
  private final CloseableHttpResponse response;
  private final InputStream in;
  private @Nullable IOException failure;

  ReplyBody(URI uri, Duration stall, CloseableHttpResponse response) throws IOException {
    this.uri = uri;
    this.stall = stall;
    this.response = response;
    this.in = response.getEntity() == null ? nullInputStream() : response.getEntity().getContent();
  }

  @Override
  protected int readSome(byte[] into, int offset, int length) throws IOException {
    // After a failure Apache's stream reports an ordinary end, so it is not asked again.
    if (failure == null) {
      try {
        return in.read(into, offset, length);
      } catch (IOException e) {
        failure = e;
      }
    }
    Failures.checkInterrupt("reading", uri);
    String what =
        failure instanceof SocketTimeoutException
            ? " sent nothing for " + stall.toSeconds() + " s"
            : ": the download broke off";
    throw new TransientException(Hosts.printable(uri) + what, failure);
  }

  /** Closing Apache's stream instead would download the rest of the body. */
  @Override
  public void close() throws IOException {
    response.close();
  }
}
