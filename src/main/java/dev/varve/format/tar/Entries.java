package dev.varve.format.tar;

import java.io.IOException;
import java.io.OutputStream;
import java.util.List;

/** A stream of tar entries, produced on demand. */
@FunctionalInterface
public interface Entries {
  void into(EntrySink sink) throws IOException;

  /** Writes the entries as a tar, and leaves {@code out} open. */
  default void writeTar(OutputStream out) throws IOException {
    try (TarWriter tar = new TarWriter(out)) {
      into(tar);
    }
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
