package dev.varve.format.compress;

import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import dev.varve.BulkOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import org.tukaani.xz.LZMA2Options;
import org.tukaani.xz.XZ;
import org.tukaani.xz.XZOutputStream;

/** Encoders whose output other programs read at little cost. Closing one closes its target. */
public final class QuickStreams {
  private QuickStreams() {}

  /** A single frame, since dpkg reads no second one. With no workers, the caller compresses. */
  public static OutputStream zstd(OutputStream out, int workers) throws IOException {
    return new ZstdOutputStreamNoFinalizer(out, 1).setChecksum(true).setWorkers(workers);
  }

  /** Bytes as they are, for a reader that takes only xz. */
  public static OutputStream storedXz(OutputStream out) throws IOException {
    LZMA2Options options = new LZMA2Options(0);
    options.setMode(LZMA2Options.MODE_UNCOMPRESSED);
    return new WithinChunks(new XZOutputStream(out, options, XZ.CHECK_NONE));
  }

  /** In this mode, XZ for Java 1.10 stores the wrong bytes for a write that spans two chunks. */
  private static final class WithinChunks extends BulkOutputStream {
    private static final int CHUNK = 64 << 10;

    private final OutputStream xz;
    private int filled;

    WithinChunks(OutputStream xz) {
      this.xz = xz;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      for (int done = 0; done < length; ) {
        int count = Math.min(length - done, CHUNK - filled);
        xz.write(bytes, offset + done, count);
        filled = (filled + count) % CHUNK;
        done += count;
      }
    }

    @Override
    public void close() throws IOException {
      xz.close();
    }
  }
}
