package dev.varve.sandbox;

import java.io.ByteArrayOutputStream;

/** Keeps the last bytes that are written to it. */
public final class Tail extends ByteArrayOutputStream {
  private final int kept;

  public Tail(int kept) {
    this.kept = kept;
  }

  @Override
  public synchronized void write(byte[] bytes, int offset, int length) {
    super.write(bytes, offset, length);
    if (count > kept) {
      System.arraycopy(buf, count - kept, buf, 0, kept);
      count = kept;
    }
  }
}
