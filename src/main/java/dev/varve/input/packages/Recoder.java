package dev.varve.input.packages;

import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.io.ByteStreams;
import dev.varve.Background;
import dev.varve.recipe.Pin;
import dev.varve.storage.store.Store;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import org.apache.commons.io.IOUtils;

/**
 * Copies a package with its payload in a form that is quick to read. The payload's own bytes and
 * all else stay the same, so the package manager does the same with both.
 *
 * @param xz the host's, since Java's decoder takes half as long again
 */
record Recoder(Store store, Path xz, int cores) {
  private static final int BUFFER_SIZE = 128 << 10;

  /** A download of this size is worth a thread, which takes about 50 MB in xz. */
  private static final long BYTES_PER_THREAD = 32 << 20;

  private static final int MOST_THREADS = 8;

  /** Says whether it made a copy. */
  boolean copy(Pin pin, Path copy) throws IOException {
    Path original = store.file(pin.blob());
    Optional<Payload> found;
    try (FileChannel file = FileChannel.open(original)) {
      found = Payload.find(pin.kind(), file);
    }
    if (found.isEmpty()) {
      return false;
    }
    Payload payload = found.get();
    int threads = (int) Math.min(1 + pin.size() / BYTES_PER_THREAD, Math.min(cores, MOST_THREADS));
    try (InputStream in = Files.newInputStream(original);
        OutputStream out = new BufferedOutputStream(Files.newOutputStream(copy), BUFFER_SIZE)) {
      ByteStreams.limit(in, payload.start()).transferTo(out);
      // One thread of zstd keeps up with four of xz.
      try (OutputStream encoder = payload.encoder(out, threads > 4 ? 2 : 0)) {
        decode(command(threads), in, encoder);
      }
    }
    try (FileChannel file = FileChannel.open(copy, WRITE)) {
      payload.finish(file);
    }
    return true;
  }

  /** Like dpkg and rpm, it reads one stream and no second. */
  private List<String> command(int threads) {
    return List.of(
        xz.toString(), "--decompress", "--format=xz", "--single-stream", "--threads=" + threads);
  }

  private static void decode(List<String> command, InputStream in, OutputStream out)
      throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD);
    builder.environment().clear();
    Process process = builder.start();
    try (InputStream plain = process.getInputStream()) {
      Future<?> feeding =
          Background.run(
              "xz",
              () -> {
                try (OutputStream input = process.getOutputStream()) {
                  IOUtils.copy(in, input, BUFFER_SIZE);
                }
              });
      byte[] buffer = new byte[BUFFER_SIZE];
      for (int count; (count = plain.readNBytes(buffer, 0, buffer.length)) > 0; ) {
        if (Thread.currentThread().isInterrupted()) {
          throw Background.interrupted("interrupted while xz was running");
        }
        out.write(buffer, 0, count);
      }
      Background.await(feeding);
      if (Background.await(process.onExit()).exitValue() != 0) {
        throw new IOException("xz ended with exit code " + process.exitValue());
      }
    } finally {
      process.destroyForcibly();
    }
  }
}
