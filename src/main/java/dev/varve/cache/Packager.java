package dev.varve.cache;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.varve.inspect.FactFinder;
import dev.varve.layer.LayerWriter;
import dev.varve.layer.Listing;
import dev.varve.layer.Packing;
import dev.varve.layer.Part;
import dev.varve.layer.Parts;
import dev.varve.layer.Slicing;
import dev.varve.oci.Digest;
import dev.varve.rocm.KernelFiles;
import dev.varve.store.Store;
import dev.varve.tar.Entries;
import dev.varve.tar.Globs;
import dev.varve.tar.Name;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Cuts a layer into blobs by this build's rules, and again if it was cached under others. No step
 * reruns for that.
 */
public final class Packager {
  private record Repacked(@JsonProperty("parts") List<Part> parts) {}

  private final Packing packing;
  private final Store store;
  private final BlobFetcher blobs;
  private final Cache cache;

  public Packager(Packing packing, Store store, BlobFetcher blobs, Cache cache) {
    this.packing = packing;
    this.store = store;
    this.blobs = blobs;
    this.cache = cache;
  }

  /** Stores entries that no step made. They must come in order. */
  public LayerRecord write(Entries entries) throws IOException {
    try (LayerWriter writer = new LayerWriter(packing, Slicing.NONE, store);
        FactFinder finder = new FactFinder(List.of(), store.scratch())) {
      entries.into(finder.passingTo(writer));
      return LayerRecord.of(writer.finish(), finder.facts(), packing, store);
    }
  }

  /** The blobs of a layer, or of those of its files that match {@code only}. */
  public List<Part> parts(LayerRecord built, Optional<List<String>> only) throws IOException {
    if (only.isEmpty() && isCurrent(built)) {
      return built.parts();
    }
    // The old parts are named as well as the content: they hold the whiteouts of replaced kernels.
    Digest key =
        Cache.key(
            "packaging",
            built.parts().stream().map(Part::diffId).toList(),
            LayerRecord.packaging(packing),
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

  /** A layer's blobs with the right slices, however they are compressed or split. */
  public List<Part> sliced(LayerRecord built) throws IOException {
    return hasOldSlices(built) ? parts(built, Optional.empty()) : built.parts();
  }

  /** One blob in place of neighbouring ones of a layer. */
  public Part merged(List<Part> parts) throws IOException {
    Digest key =
        Cache.key(
            "merged parts", parts.stream().map(Part::diffId).toList(), packing.codec().identity());
    Optional<Repacked> known = cache.find(key, Repacked.class);
    if (known.isPresent()) {
      return known.get().parts().get(0);
    }
    blobs.fetch(parts.stream().map(Part::blob).toList());
    Part part = Parts.merge(parts, blobs, packing.codec(), store);
    cache.save(key, new Repacked(List.of(part)), List.of(part.blob()));
    return part;
  }

  private boolean isCurrent(LayerRecord built) throws IOException {
    return built.packaging().equals(LayerRecord.packaging(packing))
        || (built.packaging().equals(LayerRecord.packaging(packing, 1)) && !hasOldSlices(built));
  }

  /** As far as can be told with no blob. */
  public boolean isSurelyCurrent(LayerRecord built) {
    return built.packaging().equals(LayerRecord.packaging(packing));
  }

  /** The first rules differ in two files alone, for which no layer without them is repacked. */
  private boolean hasOldSlices(LayerRecord built) throws IOException {
    return built.packaging().endsWith("slicing rules 1")
        && built.parts().stream().anyMatch(part -> part.slice().equals("gfx908"))
        && Listing.load(built.listing(), blobs).files().stream()
            .anyMatch(KernelFiles::isDefaultModel);
  }
}
