package dev.varve.sandbox;

import dev.varve.tar.EntrySink;
import dev.varve.tar.Name;
import java.io.Closeable;
import java.io.IOException;
import java.util.Map;
import java.util.NavigableSet;

/** What has changed in a sandbox's files. */
public interface Diff extends Closeable {
  /** Every changed path. A removed folder stands for all that was in it. */
  Map<Name, Change> changes();

  /**
   * Sends some of the files, or folders above them, as entries in the order of their names. It may
   * be called once.
   */
  void copyOut(NavigableSet<Name> names, EntrySink sink) throws IOException;

  @Override
  default void close() throws IOException {}
}
