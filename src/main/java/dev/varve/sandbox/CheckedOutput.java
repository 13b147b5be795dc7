package dev.varve.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.VarveException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;

/** A command's standard output, which cannot reach its end unless the command succeeded. */
final class CheckedOutput extends InputStream {
  private static final int STDERR_KEPT = 8 << 10;

  private final Tail stderr = new Tail();
  private final Execution execution;
  private final String program;
  private boolean succeeded;

  CheckedOutput(Sandbox sandbox, Command command) throws IOException {
    execution = sandbox.start(command, stderr);
    program = command.arguments().get(0);
  }

  @Override
  public int read() throws IOException {
    return checked(execution.read());
  }

  @Override
  public int read(byte[] buffer, int offset, int length) throws IOException {
    return checked(execution.read(buffer, offset, length));
  }

  @Override
  public void close() throws IOException {
    execution.close();
  }

  private int checked(int result) throws IOException {
    if (result < 0 && !succeeded) {
      int code = execution.exitCode();
      if (code != 0) {
        String said = stderr.toString(UTF_8).strip();
        throw new VarveException(
            "%s failed in the container with exit code %d%s"
                .formatted(program, code, said.isEmpty() ? "" : ": " + said));
      }
      succeeded = true;
    }
    return result;
  }

  private static final class Tail extends ByteArrayOutputStream {
    @Override
    public synchronized void write(byte[] bytes, int offset, int length) {
      super.write(bytes, offset, length);
      if (count > STDERR_KEPT) {
        System.arraycopy(buf, count - STDERR_KEPT, buf, 0, STDERR_KEPT);
        count = STDERR_KEPT;
      }
    }
  }
}
