package dev.varve.storage.cache;

import dev.varve.format.layer.Grouping;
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
import dev.varve.inspect.database.PackageOwners;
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
public record Packager(
    Packing packing, Store store, BlobFetcher blobs, Cache cache, PartBlobs partBlobs) {
  public Packager(Packing packing, Store store, BlobFetcher blobs, Cache cache) {
    this(packing, store, blobs, cache, new PartBlobs(store, blobs, packing.codec()));
  }

  private record Repacked(List<Part> parts) {
    List<Descriptor> blobs() {
      return parts.stream().map(Part::blob).toList();
    }
  }

  /**
   * A writer for a layer, whose record must then pass through {@link #compressed}.
   *
   * @param awaited whether a step could start on the layer before it has blobs
   */
  public LayerWriter writer(Slicing slicing, boolean awaited) throws IOException {
    return new LayerWriter(packing, slicing, partBlobs.sinkFor(slicing, awaited));
  }

  /** The same layer with all of its blobs in the store. No other may be cached or shipped. */
  public LayerRecord compressed(LayerRecord layer) throws IOException {
    return layer.with(
        layer.content(), layer.packaging(), partBlobs.compressed(layer.parts()), layer.listing());
  }

  /** Stores entries that no step made. They must come in order. */
  public LayerRecord write(Entries entries) throws IOException {
    return write(entries, Slicing.NONE);
  }

  /** The same for entries that may be kernel files. */
  public LayerRecord write(Entries entries, Slicing slicing) throws IOException {
    try (LayerWriter writer = writer(slicing, /* awaited= */ false);
        FactFinder finder = new FactFinder(List.of(), store.scratch())) {
      entries.into(finder.passingTo(writer));
      PackedLayer packed = writer.finish();
      return compressed(
          LayerRecord.of(
              packed,
              finder.facts(),
              packing,
              store,
              LinkerEffect.of(packed.listing()),
              false,
              List.of()));
    }
  }

  /** The blobs of a layer, or of those of its files that match {@code only}. */
  public List<Part> parts(LayerRecord layer, Optional<List<String>> only) throws IOException {
    return only.isEmpty() && isCurrent(layer)
        ? layer.parts()
        : repacked(layer, only, /* byPackage= */ true);
  }

  /** The blobs of a base, which is not cut by package. */
  public List<Part> partsOfBase(LayerRecord base) throws IOException {
    return isSurelyCurrent(base) || differsInGroupsAlone(base)
        ? base.parts()
        : repacked(base, Optional.empty(), /* byPackage= */ false);
  }

  private List<Part> repacked(LayerRecord layer, Optional<List<String>> only, boolean byPackage)
      throws IOException {
    // The old parts are named as well as the content: they hold the whiteouts of replaced kernels.
    List<Digest> diffIds = layer.parts().stream().map(Part::diffId).toList();
    Digest key =
        Cache.key(
            "packaging",
            diffIds,
            LayerRecord.packaging(packing),
            only.orElse(List.of("**")),
            byPackage);
    Predicate<Name> keep = only.isPresent() ? Globs.of(only.get())::matches : name -> true;
    return cache
        .computeIfAbsent(key, Repacked.class, () -> repack(layer, keep, byPackage), Repacked::blobs)
        .parts();
  }

  private Repacked repack(LayerRecord layer, Predicate<Name> keep, boolean byPackage)
      throws IOException {
    blobs.fetch(layer.blobs());
    Listing listing = Listing.load(layer.listing(), blobs);
    Slicing slicing =
        Parts.slicing(
            listing,
            keep,
            KernelFiles::slice,
            byPackage ? owners(layer, listing)::of : Grouping.NO_PACKAGES);
    try (LayerWriter writer = writer(slicing, /* awaited= */ false)) {
      return new Repacked(
          partBlobs.compressed(Parts.repack(layer.parts(), listing, blobs, keep, writer).parts()));
    }
  }

  private PackageOwners owners(LayerRecord layer, Listing listing) throws IOException {
    PackageOwners owners = new PackageOwners(store.scratch());
    if (hasDatabase(listing)) {
      List<Part> unowned =
          layer.parts().stream().filter(part -> Grouping.isUnowned(part.group())).toList();
      Parts.read(unowned, blobs, owners);
    }
    return owners;
  }

  private static boolean hasDatabase(Listing listing) {
    return listing.files().stream().anyMatch(PackageOwners::reads);
  }

  public LayerRecord withoutWhiteouts(LayerRecord layer, Set<Name> whiteouts) throws IOException {
    List<String> names = whiteouts.stream().sorted().map(Name::latin1).toList();
    Cache.Computation<LayerRecord> repack =
        () -> {
          blobs.fetch(layer.blobs());
          Listing listing = Listing.load(layer.listing(), blobs);
          Slicing slicing =
              Parts.slicing(listing, name -> true, KernelFiles::slice, owners(layer, listing)::of);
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
    return isSurelyCurrent(layer)
        || (differsInGroupsAlone(layer)
            && (layer.size() < Grouping.LARGE
                || !hasDatabase(Listing.load(layer.listing(), blobs))));
  }

  /** Whether it was cut as it would be today, but before layers were cut by package. */
  private boolean differsInGroupsAlone(LayerRecord layer) throws IOException {
    return layer.packaging().equals(LayerRecord.ungrouped(packing, KernelFiles.RULES))
        || (layer.packaging().equals(LayerRecord.ungrouped(packing, 1))
            && !CacheFormatV1.hasOldSlices(layer, blobs));
  }

  /** As far as can be told with no blob. */
  public boolean isSurelyCurrent(LayerRecord layer) {
    return layer.packaging().equals(LayerRecord.packaging(packing));
  }
}
