package dev.varve.storage.cache;

import dev.varve.format.layer.LayerWriter;
import dev.varve.format.layer.Listing;
import dev.varve.format.layer.PackedLayer;
import dev.varve.format.layer.Packing;
import dev.varve.format.layer.Part;
import dev.varve.format.layer.Parts;
import dev.varve.format.layer.Slicing;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.inspect.FactFinder;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Cuts a layer into blobs by this build's rules, and again if it was cached under others. No step
 * reruns for that.
 */
public record Packager(Packing packing, Store store, BlobFetcher blobs, Cache cache) {
  private record Repacked(List<Part> parts) {
    List<Descriptor> blobs() {
      return parts.stream().map(Part::blob).toList();
    }
  }

  /** Stores entries that no step made. They must come in order. */
  public LayerRecord write(Entries entries) throws IOException {
    return write(entries, Slicing.NONE);
  }

  /** The same for entries that may be kernel files. */
  public LayerRecord write(Entries entries, Slicing slicing) throws IOException {
    try (LayerWriter writer = new LayerWriter(packing, slicing, store);
        FactFinder finder = new FactFinder(List.of(), store.scratch())) {
      entries.into(finder.passingTo(writer));
      PackedLayer packed = writer.finish();
      return LayerRecord.of(
          packed,
          finder.facts(),
          packing,
          store,
          LinkerEffect.of(packed.listing()),
          false,
          List.of());
    }
  }

  /** The blobs of a layer, or of those of its files that match {@code only}. */
  public List<Part> parts(LayerRecord layer, Optional<List<String>> only) throws IOException {
    if (only.isEmpty() && isCurrent(layer)) {
      return layer.parts();
    }
    // The old parts are named as well as the content: they hold the whiteouts of replaced kernels.
    List<Digest> diffIds = layer.parts().stream().map(Part::diffId).toList();
    Digest key =
        Cache.key("packaging", diffIds, LayerRecord.packaging(packing), only.orElse(List.of("**")));
    Predicate<Name> keep = only.isPresent() ? Globs.of(only.get())::matches : name -> true;
    return cache
        .computeIfAbsent(key, Repacked.class, () -> repack(layer, keep), Repacked::blobs)
        .parts();
  }

  private Repacked repack(LayerRecord layer, Predicate<Name> keep) throws IOException {
    blobs.fetch(layer.blobs());
    Listing listing = Listing.load(layer.listing(), blobs);
    return new Repacked(
        Parts.repack(layer.parts(), listing, blobs, keep, KernelFiles::slice, packing, store)
            .parts());
  }

  public LayerRecord withoutWhiteouts(LayerRecord layer, Set<Name> whiteouts) throws IOException {
    List<String> names = whiteouts.stream().sorted().map(Name::latin1).toList();
    Cache.Computation<LayerRecord> repack =
        () -> {
          blobs.fetch(layer.blobs());
          Slicing slicing =
              Parts.slicing(Listing.load(layer.listing(), blobs), name -> true, KernelFiles::slice);
          try (LayerWriter writer = new LayerWriter(packing, slicing, store)) {
            PackedLayer packed = Parts.without(whiteouts, layer.parts(), blobs, writer);
            return layer.with(
                packed.content(),
                LayerRecord.packaging(packing),
                packed.parts(),
                packed.listing().save(store));
          }
        };
    return cache.computeIfAbsent(
        Cache.key("without whiteouts", layer, names),
        LayerRecord.class,
        repack,
        LayerRecord::blobs);
  }

  /** A layer's blobs with the right slices, however they are compressed or split. */
  public List<Part> sliced(LayerRecord layer) throws IOException {
    return CacheFormatV1.hasOldSlices(layer, blobs)
        ? parts(layer, Optional.empty())
        : layer.parts();
  }

  /** One blob in place of neighbouring ones of a layer. */
  public Part merged(List<Part> parts) throws IOException {
    Digest key =
        Cache.key(
            "merged parts", parts.stream().map(Part::diffId).toList(), packing.codec().identity());
    Cache.Computation<Repacked> merge =
        () -> {
          blobs.fetch(parts.stream().map(Part::blob).toList());
          return new Repacked(List.of(Parts.merge(parts, blobs, packing.codec(), store)));
        };
    return cache.computeIfAbsent(key, Repacked.class, merge, Repacked::blobs).parts().get(0);
  }

  private boolean isCurrent(LayerRecord layer) throws IOException {
    return layer.packaging().equals(LayerRecord.packaging(packing))
        || (layer.packaging().equals(LayerRecord.packaging(packing, 1))
            && !CacheFormatV1.hasOldSlices(layer, blobs));
  }

  /** As far as can be told with no blob. */
  public boolean isSurelyCurrent(LayerRecord layer) {
    return layer.packaging().equals(LayerRecord.packaging(packing));
  }
}
