package dev.varve.format.tar;

import java.io.IOException;
import java.io.OutputStream;
import java.util.List;

/** A stream of tar entries, produced on demand. */
public interface Entries {
  void into(EntrySink sink) throws IOException;

  /** Writes the entries as a tar, and leaves {@code out} open. */
  default void writeTar(OutputStream out) throws IOException {
    // After a failure there is no end marker, so that no reader takes the tar for whole.
    TarWriter tar = new TarWriter(out);
    into(tar);
    tar.close();
  }

  /** Entries that have no bytes of their own. */
  static Entries of(List<Entry> entries) {
    return sink -> {
      for (Entry entry : entries) {
        sink.add(entry);
      }
    };
  }
}
