package dev.varve.storage.registry;

import dev.varve.Background;
import dev.varve.storage.net.TransientException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Optional;

/**
 * How many uploads go to one registry at once. ghcr.io ends an upload after ten minutes, and a
 * retry starts over, so uploads that share a slow link would never finish. Each round of broken
 * ones therefore halves the number.
 */
final class UploadSlots {
  static final int MOST = 6;

  private int limit = MOST;
  private int running;

  /** Waits for a free slot, and runs one attempt at an upload in it. */
  Transfer run(BlobUpload upload, Optional<String> source) throws IOException {
    int limitAtStart = acquire();
    try {
      return upload.run(source);
    } catch (TransientException e) {
      if (upload.hasSent()) {
        halve(limitAtStart);
      }
      throw e;
    } finally {
      release();
    }
  }

  private synchronized int acquire() throws InterruptedIOException {
    try {
      while (running >= limit) {
        wait();
      }
    } catch (InterruptedException e) {
      throw Background.interrupted("interrupted while waiting to upload");
    }
    running++;
    return limit;
  }

  /** Uploads that began together and break together count once. */
  private synchronized void halve(int limitAtStart) {
    limit = Math.min(limit, Math.max(1, limitAtStart / 2));
  }

  private synchronized void release() {
    running--;
    notifyAll();
  }
}
