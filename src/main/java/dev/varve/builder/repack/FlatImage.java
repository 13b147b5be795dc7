package dev.varve.builder.repack;

import com.google.common.collect.Lists;
import dev.varve.format.layer.Listing;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.inspect.Binary;
import dev.varve.inspect.FileFacts;
import dev.varve.inspect.LayerIndex;
import dev.varve.inspect.LayerScanner;
import dev.varve.inspect.database.PackageOwners;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An image as one layer, without what its later layers deleted or replaced. */
public final class FlatImage {
  private final Image image;
  private final Listing listing;
  private final List<String> doubts;
  private final Map<Entry, Path> databases = new LinkedHashMap<>();
  private final Map<Name, Binary> binaries = new HashMap<>();

  // One for each item of the listing; null where that has no bytes.
  private final List<MergedLayers.@Nullable Origin> origins = new ArrayList<>();

  /** Reads every layer once. {@code scratch} holds the package databases meanwhile. */
  FlatImage(Image image, LayerScanner.Depth depth, Path scratch) throws IOException {
    this.image = image;
    List<LayerIndex> layers = new LayerScanner(scratch, depth).scan(image, 0);
    MergedLayers merged = new MergedLayers(Lists.transform(layers, LayerIndex::listing));
    listing = Listing.unhashed(sink -> merged.forEach(member -> sink.add(note(member, layers))));
    doubts = merged.doubts();
  }

  /** Carries what is known of a file over to the name that it has in the end. */
  private Entry note(MergedLayers.Member member, List<LayerIndex> layers) {
    MergedLayers.Origin origin = member.body();
    origins.add(origin);
    if (origin != null) {
      Entry entry = member.entry();
      LayerIndex layer = layers.get(origin.layer());
      Name stored = layer.listing().items().get(origin.index()).entry().name();
      Optional.ofNullable(layer.facts().binaries().get(stored))
          .ifPresent(binary -> binaries.put(entry.name(), binary));
      Optional.ofNullable(layer.documents().get(stored))
          .ifPresent(copy -> databases.put(entry, copy));
    }
    return member.entry();
  }

  /** Its only facts are the binaries, if they were read. */
  public LayerIndex index() {
    return new LayerIndex(listing, new FileFacts(binaries, Map.of(), Map.of(), Map.of()));
  }

  Listing listing() {
    return listing;
  }

  /** See {@link MergedLayers#doubts}. */
  List<String> doubts() {
    return doubts;
  }

  /** Not kept, since it takes as much memory as the listing. */
  PackageOwners readOwners(Path scratch) throws IOException {
    PackageOwners owners = new PackageOwners(scratch);
    for (Map.Entry<Entry, Path> database : databases.entrySet()) {
      try (InputStream body = Files.newInputStream(database.getValue())) {
        owners.add(database.getKey(), body);
      }
    }
    return owners;
  }

  /** Reads the layers again, and gives the entries in order. */
  void into(EntrySink sink, Path scratch) throws IOException {
    List<BitSet> wanted = image.manifest().layers().stream().map(any -> new BitSet()).toList();
    for (MergedLayers.Origin origin : origins) {
      if (origin != null) {
        wanted.get(origin.layer()).set(origin.index());
      }
    }
    try (LayerBodies bodies = new LayerBodies(image, wanted, scratch)) {
      for (int i = 0; i < origins.size(); i++) {
        MergedLayers.Origin origin = origins.get(i);
        sink.add(
            listing.items().get(i).entry(),
            origin == null ? InputStream.nullInputStream() : bodies.open(origin));
      }
      bodies.finish();
    }
  }
}
