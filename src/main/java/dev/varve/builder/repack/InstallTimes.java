package dev.varve.builder.repack;

import com.google.common.collect.Maps;
import dev.varve.format.layer.Listing;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * Finds what bears the time of its install, and so differs between two builds of the same packages.
 * One such entry would make a whole package's blob new.
 */
final class InstallTimes {
  /** A package's own files are made within about this many seconds of each other. */
  private static final long ONE_BUILD = 3600;

  /** No more than one part in so many of a package's bytes is taken out of its blob. */
  private static final int SHARE = 32;

  private InstallTimes() {}

  /**
   * Every symbolic link, the files that are much newer than nearly all of their package, and the
   * hard links to these.
   */
  static Set<Name> bearers(Listing listing, Function<Name, Optional<String>> packages) {
    Map<String, NavigableMap<Long, Long>> bytesByTime = new HashMap<>();
    for (Listing.Item item : listing.items()) {
      Entry entry = item.entry();
      if (entry.type() == Entry.Type.FILE) {
        packages
            .apply(entry.name())
            .ifPresent(
                name ->
                    bytesByTime
                        .computeIfAbsent(name, first -> new TreeMap<>())
                        .merge(entry.mtime(), entry.size(), Long::sum));
      }
    }
    Map<String, Long> built = Map.copyOf(Maps.transformValues(bytesByTime, InstallTimes::built));
    Set<Name> bearers = new HashSet<>();
    for (Listing.Item item : listing.items()) {
      Entry entry = item.entry();
      boolean bears =
          switch (entry.type()) {
            case SYMLINK -> true;
            case HARDLINK -> bearers.contains(entry.hardlinkTarget());
            case FILE ->
                packages
                    .apply(entry.name())
                    .map(built::get)
                    .filter(time -> entry.mtime() > time + ONE_BUILD)
                    .isPresent();
            default -> false;
          };
      if (bears) {
        bearers.add(entry.name());
      }
    }
    return bearers;
  }

  /** The time by which nearly all of a package's bytes were there. */
  private static long built(NavigableMap<Long, Long> bytesByTime) {
    long spare = bytesByTime.values().stream().mapToLong(Long::longValue).sum() / SHARE;
    for (Map.Entry<Long, Long> newest : bytesByTime.descendingMap().entrySet()) {
      spare -= newest.getValue();
      if (spare < 0) {
        return newest.getKey();
      }
    }
    return bytesByTime.firstKey();
  }
}
