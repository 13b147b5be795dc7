package dev.varve.builder.rootfs;

import dev.varve.format.layer.Listing;
import dev.varve.format.tar.Name;
import dev.varve.input.resolve.ResolvedBase;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.cache.Packager;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Drops a layer's whiteouts in folders that only build-only layers had. Where no lower layer has
 * the folder, overlayfs would list each as a file that cannot be opened. Another image may ship
 * those layers, so the cached layer keeps them.
 */
public record StrayWhiteouts(FileIndexes indexes, Packager packager) {
  public LayerRecord removedFrom(
      LayerRecord layer, ResolvedBase base, List<LayerResult> seen, List<LayerResult> buildOnly)
      throws IOException {
    List<Name> whiteouts = buildOnly.isEmpty() ? List.of() : indexes.listing(layer).whiteouts();
    if (whiteouts.isEmpty()) {
      return layer;
    }
    Set<Name> below =
        new HashSet<>(Listing.load(indexes.base(base).listing(), indexes.blobs()).names());
    below.add(Name.ROOT);
    for (LayerResult lower : seen) {
      if (!buildOnly.contains(lower)) {
        below.addAll(indexes.listing(lower.record()).names());
      }
    }
    Set<Name> stray =
        whiteouts.stream()
            .filter(name -> !below.contains(name.parent()))
            .collect(Collectors.toSet());
    return stray.isEmpty() ? layer : packager.withoutWhiteouts(layer, stray);
  }
}
