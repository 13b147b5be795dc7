package dev.varve.sandbox;

import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;

/** What has changed in a sandbox's files. */
public interface Diff extends Closeable {
  /** Every changed path. A removed folder stands for all that was in it. */
  Map<Name, Change> changes();

  /** When each file that was written says it was modified, in microseconds. */
  default Map<Name, Long> times() {
    return Map.of();
  }

  /** Sends some of the files, or folders above them, as entries in the order of their names. */
  void copyOut(NavigableSet<Name> names, EntrySink sink) throws IOException;

  /**
   * Tells that nothing will read the files after {@link #copyOut}, which may then free their disk
   * as it goes.
   */
  default void mayDestroyFiles() {}

  /** Whether it has a use for {@link #keepAs}. */
  default boolean canBeKept() {
    return false;
  }

  /**
   * Tells which layers were made of these changes, so that the runner can keep the files in place
   * of unpacking them again.
   *
   * @param layers the entries of each layer's tar, by its diff ID
   */
  default void keepAs(Map<Digest, List<Entry>> layers) {}

  @Override
  default void close() throws IOException {}
}
