package dev.varve.format.compress;

import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import java.io.IOException;
import java.io.OutputStream;

/** Compresses into one zstd frame, for formats whose readers stop after the first. */
public final class ZstdFrame {
  private static final int LEVEL = 3;
  private static final int SMALLEST_WINDOW_LOG = 10;
  private static final int LARGEST_WINDOW_LOG = 25;

  private ZstdFrame() {}

  /** A stream for {@code size} bytes, which also finds distant repeats. It closes {@code out}. */
  public static OutputStream open(OutputStream out, long size) throws IOException {
    int whole = Long.SIZE - Long.numberOfLeadingZeros(size);
    return new ZstdOutputStreamNoFinalizer(out, LEVEL)
        .setLong(Math.max(SMALLEST_WINDOW_LOG, Math.min(LARGEST_WINDOW_LOG, whole)));
  }
}
