package dev.varve.storage.cache;

import dev.varve.Background;
import dev.varve.BulkInputStream;
import dev.varve.ChunkQueue;
import dev.varve.format.oci.Descriptor;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.UnaryOperator;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.io.input.TeeInputStream;

/** The bytes of a download, for a second reader, while they are on their way into the store. */
final class Relay extends BulkInputStream {

  private final ChunkQueue chunks = new ChunkQueue();
  private final FutureTask<Descriptor> task;

  Relay(IOFunction<UnaryOperator<InputStream>, Descriptor> download) {
    task =
        new FutureTask<>(
            () -> {
              try (OutputStream copy = chunks.writer()) {
                return download.apply(in -> new TeeInputStream(in, copy));
              }
            });
  }

  /** Ends once the blob is in the store. */
  Future<Descriptor> download() {
    return task;
  }

  Relay start() {
    Background.daemon("download", task).start();
    return this;
  }

  @Override
  protected int readSome(byte[] buffer, int offset, int length) throws IOException {
    int count = chunks.read(buffer, offset, length);
    if (count < 0) {
      Background.await(task);
    }
    return count;
  }

  /** The download goes on, since others may wait for it. */
  @Override
  public void close() {
    chunks.close();
  }
}
