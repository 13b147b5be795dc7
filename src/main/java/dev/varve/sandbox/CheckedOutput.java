package dev.varve.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.BulkInputStream;
import dev.varve.VarveException;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.commons.io.function.IOFunction;

/** A command's standard output, which cannot reach its end unless the command succeeded. */
public final class CheckedOutput extends BulkInputStream {

  private static final int STDERR_KEPT = 8 << 10;

  private final Tail stderr = new Tail(STDERR_KEPT);
  private final Execution execution;
  private final String program;
  private boolean succeeded;

  /** {@code program} names the command in the error. */
  public CheckedOutput(String program, IOFunction<OutputStream, Execution> launch)
      throws IOException {
    this.program = program;
    execution = launch.apply(stderr);
  }

  @Override
  public void close() throws IOException {
    execution.close();
  }

  @Override
  protected int readSome(byte[] buffer, int offset, int length) throws IOException {
    int result = execution.read(buffer, offset, length);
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
}
