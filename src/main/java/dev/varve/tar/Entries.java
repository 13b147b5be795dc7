package dev.varve.tar;

import java.io.IOException;

/** Entries that are produced on demand. */
@FunctionalInterface
public interface Entries {
  void into(EntrySink sink) throws IOException;
}
