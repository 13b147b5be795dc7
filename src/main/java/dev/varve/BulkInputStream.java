package dev.varve;

import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;

/** An input stream whose subclasses implement only the read into an array. */
public abstract class BulkInputStream extends InputStream {
  /** Reads at least one byte, or returns -1 at the end. {@code length} is above zero. */
  protected abstract int readSome(byte[] buffer, int offset, int length) throws IOException;

  @Override
  public final int read() throws IOException {
    byte[] one = new byte[1];
    return readSome(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public final int read(byte[] buffer, int offset, int length) throws IOException {
    Objects.checkFromIndexSize(offset, length, buffer.length);
    return length == 0 ? 0 : readSome(buffer, offset, length);
  }
}
