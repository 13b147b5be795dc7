package dev.varve.input.source;

import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Name;
import java.io.IOException;
import java.util.Map;
import java.util.SortedMap;

/**
 * The files of one source. {@link #into} fetches them if need be, and names them relative to {@code
 * /src}: each after its folder, owned by root, with mode 644 or 755 and the fixed time.
 */
public interface SourceTree extends Entries {
  /**
   * What a cache key knows of the files, found without the network: a short text for each local
   * path, or one for a whole download or commit.
   */
  SortedMap<String, String> identity();

  /**
   * The files that a build on the host seems to have made, by their names below {@code /src}, each
   * with the number of seconds by which it is to be older than the rest.
   */
  default Map<Name, Integer> products() throws IOException {
    return Map.of();
  }
}
