package dev.varve.build;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.varve.layer.Entries;
import dev.varve.layer.Globs;
import dev.varve.layer.LayerWriter;
import dev.varve.layer.Listing;
import dev.varve.layer.Name;
import dev.varve.layer.Packing;
import dev.varve.layer.Part;
import dev.varve.layer.Parts;
import dev.varve.layer.Slicing;
import dev.varve.oci.Digest;
import dev.varve.rocm.KernelFiles;
import dev.varve.store.Store;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Cuts a layer into blobs by this build's rules, and again if it was cached under others. No step
 * reruns for that.
 */
final class Packager {
  private record Repacked(@JsonProperty("parts") List<Part> parts) {}

  private final Packing packing;
  private final Store store;
  private final Blobs blobs;
  private final Cache cache;

  Packager(Packing packing, Store store, Blobs blobs, Cache cache) {
    this.packing = packing;
    this.store = store;
    this.blobs = blobs;
    this.cache = cache;
  }

  /** Stores entries that no step made. They must come in order. */
  Built write(Entries entries) throws IOException {
    try (LayerWriter writer = new LayerWriter(packing, Slicing.NONE, store)) {
      entries.into(writer);
      return Built.of(writer.finish(), packing, store);
    }
  }

  /** The blobs of a layer, or of those of its files that match {@code only}. */
  List<Part> parts(Built built, Optional<List<String>> only) throws IOException {
    if (isCurrent(built) && only.isEmpty()) {
      return built.parts();
    }
    // The old parts are named as well as the content: they hold the whiteouts of replaced kernels.
    Digest key =
        Cache.key(
            "packaging",
            built.parts().stream().map(Part::diffId).toList(),
            Built.packaging(packing),
            only.orElse(List.of("**")));
    Optional<Repacked> known = cache.find(key, Repacked.class);
    if (known.isPresent()) {
      return known.get().parts();
    }
    Predicate<Name> keep = only.isPresent() ? Globs.of(only.get())::matches : name -> true;
    blobs.fetch(built.blobs());
    List<Part> parts =
        Parts.repack(
                built.parts(),
                Listing.load(built.listing(), blobs),
                blobs,
                keep,
                KernelFiles::slice,
                packing,
                store)
            .parts();
    cache.save(key, new Repacked(parts), parts.stream().map(Part::blob).toList());
    return parts;
  }

  boolean isCurrent(Built built) {
    return built.packaging().equals(Built.packaging(packing));
  }
}
