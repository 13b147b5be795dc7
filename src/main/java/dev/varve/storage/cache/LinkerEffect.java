package dev.varve.storage.cache;

import dev.varve.format.layer.Listing;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Globs;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;

/** How a layer bears on {@code /etc/ld.so.cache}. */
public enum LinkerEffect {
  NONE,
  /** It has links or deletions, which may change where others' libraries are found. */
  PATHS,
  LIBRARIES;

  private static final Pattern LIBRARY = Pattern.compile(".*\\.so(\\..*)?");
  private static final Globs CONFIGURATION =
      Globs.of(List.of("/etc/ld.so.conf", "/etc/ld.so.conf.d/*"));

  public static LinkerEffect of(Listing listing) {
    return listing.items().stream()
        .map(item -> of(item.entry()))
        .max(Comparator.naturalOrder())
        .orElse(NONE);
  }

  private static LinkerEffect of(Entry entry) {
    if (entry.type() != Entry.Type.DIRECTORY
        && (LIBRARY.matcher(entry.name().fileName()).matches()
            || CONFIGURATION.matches(entry.name()))) {
      return LIBRARIES;
    }
    return switch (entry.type()) {
      case SYMLINK, WHITEOUT, OPAQUE -> PATHS;
      default -> NONE;
    };
  }
}
