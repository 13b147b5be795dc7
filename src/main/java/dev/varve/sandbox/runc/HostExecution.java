package dev.varve.sandbox.runc;

import dev.varve.Background;
import dev.varve.ChunkQueue;
import dev.varve.sandbox.Execution;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** A process of the host, read as a sandbox's command is. */
final class HostExecution extends Execution {
  private static final int PIPE_SIZE = 64 << 10;

  private final Process process;
  private final Closeable stop;
  private final ChunkQueue output = new ChunkQueue();

  /** {@code stop} ends the process if it is abandoned; one that only writes ends by itself. */
  @SuppressWarnings(
      "FutureReturnValueIgnored") // A pipe that fails ends the process, which then tells.
  HostExecution(Process process, byte[] input, OutputStream stderr, Closeable stop) {
    this.process = process;
    this.stop = stop;
    OutputStream out = output.writer();
    OutputStream errors = output.writerTo(stderr);
    Background.run("stdout", () -> pump(process.getInputStream(), out));
    Background.run("stderr", () -> pump(process.getErrorStream(), errors));
    Background.run("stdin", () -> pump(new ByteArrayInputStream(input), process.getOutputStream()));
  }

  private static void pump(InputStream from, OutputStream to) throws IOException {
    try (from;
        to) {
      byte[] buffer = new byte[PIPE_SIZE];
      for (int count = from.read(buffer); count >= 0; count = from.read(buffer)) {
        to.write(buffer, 0, count);
      }
    }
  }

  @Override
  protected int readSome(byte[] buffer, int offset, int length) throws IOException {
    return output.read(buffer, offset, length);
  }

  @Override
  public int exitCode() throws IOException {
    return RootShell.exitCode(process);
  }

  @Override
  public void close() throws IOException {
    output.close();
    if (process.isAlive()) {
      stop.close();
      process.getInputStream().close();
    }
  }
}
