package dev.varve.inspect;

import dev.varve.format.layer.Listing;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Name;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A layer's file listing and {@link FileFacts}, which are all that the image check reads.
 *
 * @param documents copies of its package databases, if a {@link LayerScanner} read it
 */
public record LayerIndex(Listing listing, FileFacts facts, Map<Name, Path> documents) {
  public LayerIndex(Listing listing, FileFacts facts) {
    this(listing, facts, Map.of());
  }

  /** Reads a layer; {@code mounts} are the cache folders of the step that made it. */
  public static LayerIndex read(Entries entries, List<String> mounts, Path scratch)
      throws IOException {
    try (FactFinder finder = new FactFinder(mounts, scratch)) {
      return new LayerIndex(
          Listing.of(sink -> entries.into(finder.passingTo(sink))), finder.facts());
    }
  }

  /** Whether it holds anything that a compiler made. */
  public boolean hasBinaries() {
    return !facts.binaries().isEmpty()
        || listing.files().stream().anyMatch(file -> file.fileName().matches(".*\\.[ao]"));
  }

  /** What is seen of a stack of layers, as one. */
  public static LayerIndex flatten(List<LayerIndex> layers) {
    return new Contents(layers, 0).flattened();
  }
}
