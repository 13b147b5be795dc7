package dev.varve.storage.net;

import dev.varve.BulkInputStream;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;

/** A download that resumes with an HTTP Range request when its connection breaks or stalls. */
public final class ResumingStream extends BulkInputStream {
  /** Asks for the bytes once more. */
  public interface Request {
    /** Sends the request with these headers added, and throws unless the reply is a success. */
    Reply send(Map<String, String> headers) throws IOException;
  }

  private final RetryPolicy retryPolicy;
  private final Request request;
  private final Optional<String> modified;
  private Reply reply;
  private long position;

  /** Sends the first request at once, so that a missing file is reported by whoever opens it. */
  public ResumingStream(RetryPolicy retryPolicy, Request request) throws IOException {
    this.retryPolicy = retryPolicy;
    this.request = request;
    this.reply = retryPolicy.retry(() -> request.send(Map.of()));
    this.modified = reply.header("Last-Modified");
  }

  Optional<String> header(String name) {
    return reply.header(name);
  }

  @Override
  protected int readSome(byte[] into, int offset, int length) throws IOException {
    // Failures are counted for each read, so a download that advances is never given up.
    RetryPolicy.Outage outage = null;
    while (true) {
      try {
        if (outage != null) {
          resume();
        }
        int count = reply.body().read(into, offset, length);
        position += Math.max(count, 0);
        return count;
      } catch (TransientException e) {
        reply.close();
        outage = outage == null ? retryPolicy.new Outage() : outage;
        outage.pause(e);
      }
    }
  }

  private void resume() throws IOException {
    String place = Hosts.printable(reply.uri());
    reply = request.send(Map.of("Range", "bytes=" + position + "-"));
    Optional<String> now = reply.header("Last-Modified");
    if (modified.isPresent() && now.isPresent() && !now.equals(modified)) {
      throw new IOException(place + " changed while it was being downloaded; try again");
    }
    if (reply.status() != 206) {
      // The server knows no ranges, and starts over.
      reply.body().skipNBytes(position);
    } else if (!reply.header("Content-Range").orElse("").startsWith("bytes " + position + "-")) {
      throw new IOException(place + " was asked to resume at byte " + position + " but did not");
    }
  }

  @Override
  public void close() throws IOException {
    reply.close();
  }
}
