package dev.varve.format.tar;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;

/** Writes entries to a tar as they are given, and markers under their {@code .wh.} names. */
public final class TarWriter implements EntrySink, Closeable {
  public static final int BUFFER_SIZE = 128 << 10;

  private final OutputStream out;
  private final byte[] buffer = new byte[BUFFER_SIZE];
  private boolean closed;

  public TarWriter(OutputStream out) {
    this.out = new BufferedOutputStream(out, BUFFER_SIZE / 2);
  }

  @Override
  public void add(Entry entry, InputStream body) throws IOException {
    write(entry, body, out, buffer);
  }

  /** Writes one member, for a caller that feeds many archives through one buffer. */
  public static void write(Entry entry, InputStream body, OutputStream out, byte[] buffer)
      throws IOException {
    TarHeaders.write(entry, out);
    copyBody(entry, body, out, buffer);
    int padding = TarHeaders.padding(entry.size());
    Arrays.fill(buffer, 0, padding, (byte) 0);
    out.write(buffer, 0, padding);
  }

  /** Copies a body, which must be exactly as long as its entry says. */
  public static void copyBody(Entry entry, InputStream body, OutputStream out, byte[] buffer)
      throws IOException {
    long left = entry.size();
    while (left > 0) {
      int count = body.read(buffer, 0, (int) Math.min(left, buffer.length));
      if (count < 0) {
        throw new EOFException(
            "%s should have %s bytes but ends after %s"
                .formatted(entry.name(), entry.size(), entry.size() - left));
      }
      out.write(buffer, 0, count);
      left -= count;
    }
    if (body.read() >= 0) {
      throw new IOException(entry.name() + " should have " + entry.size() + " bytes but has more");
    }
  }

  /** Ends the archive and flushes it. The stream stays open. */
  @Override
  public void close() throws IOException {
    if (!closed) {
      closed = true;
      out.write(new byte[TarHeaders.TRAILER]);
      out.flush();
    }
  }
}
