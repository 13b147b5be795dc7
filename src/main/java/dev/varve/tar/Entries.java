package dev.varve.tar;

import java.io.IOException;

/** A stream of tar entries, produced on demand. */
@FunctionalInterface
public interface Entries {
  void into(EntrySink sink) throws IOException;
}
