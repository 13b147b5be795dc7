package dev.varve.sandbox.docker;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.collect.Lists;
import dev.varve.Background;
import dev.varve.BulkInputStream;
import dev.varve.sandbox.Toolbox;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Future;

/**
 * A named pipe that is mounted into a container, so that a layer's bytes need not pass through the
 * engine's daemons, which copy them three times.
 *
 * <p>An engine in a virtual machine may mount a pipe that leads nowhere. So a line is put into it
 * first, and only a job that finds that line uses the pipe. The job's first byte of standard output
 * tells which way the rest goes.
 */
record Fifo(Path path) {
  static final String IN_CONTAINER = Toolbox.FOLDER + "/pipe";
  private static final int THROUGH_THE_PIPE = 'p';

  /** Makes one in a folder, unless this system or that file system cannot. */
  static Optional<Fifo> in(Path folder) throws InterruptedIOException {
    Path path = folder.resolve("pipe");
    try {
      Process mkfifo =
          new ProcessBuilder("mkfifo", "-m", "600", path.toString())
              .redirectError(ProcessBuilder.Redirect.DISCARD)
              .start();
      return mkfifo.waitFor() == 0 ? Optional.of(new Fifo(path)) : Optional.empty();
    } catch (IOException e) {
      return Optional.empty();
    } catch (InterruptedException e) {
      throw Background.interrupted("interrupted while making a pipe");
    }
  }

  Bind bind() {
    return new Bind(path, IN_CONTAINER, false);
  }

  /** The output of a command of the toolbox, whichever way it comes. */
  InputStream stream(Container container, String... job) throws IOException {
    // While it is open both ways, opening it again does not block, and it keeps the line.
    try (FileChannel held = FileChannel.open(path, READ, WRITE)) {
      held.write(ByteBuffer.wrap(new byte[] {'\n'}));
      InputStream output =
          container.stream(Toolbox.command("piped", Lists.asList(IN_CONTAINER, job)));
      try {
        return output.read() == THROUGH_THE_PIPE
            ? new Piped(FileChannel.open(path, READ), output)
            : output;
      } catch (IOException | RuntimeException e) {
        output.close();
        throw e;
      }
    }
  }

  /** A pipe's bytes, which cannot reach their end unless the job succeeded. */
  private static final class Piped extends BulkInputStream {
    private final FileChannel pipe;
    private final InputStream output;
    private final Future<?> job;

    Piped(FileChannel pipe, InputStream output) {
      this.pipe = pipe;
      this.output = output;
      // Unread, its standard error would fill up and stop it.
      this.job = Background.once("job", () -> output.transferTo(OutputStream.nullOutputStream()));
    }

    @Override
    protected int readSome(byte[] buffer, int offset, int length) throws IOException {
      int count = pipe.read(ByteBuffer.wrap(buffer, offset, length));
      if (count < 0) {
        Background.await(job);
      }
      return count;
    }

    @Override
    public void close() throws IOException {
      try (output) {
        pipe.close();
      }
    }
  }
}
