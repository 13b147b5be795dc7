package dev.varve.format.tar;

import java.io.IOException;
import java.io.InputStream;

/**
 * Reads ustar, GNU and PAX archives.
 *
 * <p>The stream is read to its very end, so that whatever verifies it gets its turn, and is left
 * open. Damage is a {@link DamagedArchiveException}, and so is a missing end-of-archive marker. The
 * entry for the root folder is skipped.
 */
public final class TarReader {
  private TarReader() {}

  /** Reads a layer, in which {@code .wh.} names are markers. */
  public static void read(InputStream tar, EntrySink sink) throws IOException {
    new TarCursor(tar, TarCursor.Kind.LAYER).into(sink);
  }

  /** Reads an archive in which every name stands for itself. */
  public static void readPlain(InputStream tar, EntrySink sink) throws IOException {
    new TarCursor(tar, TarCursor.Kind.PLAIN).into(sink);
  }
}
