package dev.varve;

import java.io.IOException;
import java.io.OutputStream;

/** An output stream whose subclasses implement only the write of an array. */
public abstract class BulkOutputStream extends OutputStream {
  @Override
  public abstract void write(byte[] bytes, int offset, int length) throws IOException;

  @Override
  public final void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }
}
