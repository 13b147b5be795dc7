package dev.varve.sandbox.docker;

import dev.varve.BulkInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;

/**
 * The standard output in Docker's multiplexed stream. Each frame is a stream number, three zeros, a
 * length and that many bytes. Frames of other streams go to {@code stderr} as they are met.
 */
final class Frames extends BulkInputStream {
  private static final int HEADER = 8;
  private static final int STDOUT = 1;

  private final InputStream in;
  private final OutputStream stderr;
  private int remaining;

  Frames(InputStream in, OutputStream stderr) {
    this.in = in;
    this.stderr = stderr;
  }

  @Override
  protected int readSome(byte[] buffer, int offset, int length) throws IOException {
    while (remaining == 0) {
      byte[] header = in.readNBytes(HEADER);
      if (header.length == 0) {
        return -1;
      }
      int size = header.length == HEADER ? ByteBuffer.wrap(header).getInt(4) : -1;
      if (size < 0) {
        throw cut();
      }
      if (header[0] == STDOUT) {
        remaining = size;
      } else {
        stderr.write(in.readNBytes(size));
      }
    }
    int count = in.read(buffer, offset, Math.min(length, remaining));
    if (count < 0) {
      throw cut();
    }
    remaining -= count;
    return count;
  }

  @Override
  public void close() throws IOException {
    in.close();
  }

  private static IOException cut() {
    return new EOFException("the engine broke off a command's output");
  }
}
