package dev.varve.builder.copy;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Lists;
import dev.varve.builder.rootfs.FileIndexes;
import dev.varve.format.layer.Layers;
import dev.varve.format.layer.ListedTree;
import dev.varve.format.layer.Listing;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.Entries;
import dev.varve.input.resolve.ResolvedBase;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.cache.LayerResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Makes the trees of a build's stages from listings. Every instruction needs the one below it,
 * which is the last one's and a layer.
 */
public final class StageTrees {
  /** Enough for the stages that run side by side, and for those that they copy from. */
  private static final int KEPT = 4;

  private final FileIndexes indexes;
  private final Map<List<Digest>, ListedTree> recent =
      CacheBuilder.newBuilder()
          .concurrencyLevel(1)
          .maximumSize(KEPT)
          .<List<Digest>, ListedTree>build()
          .asMap();
  private final Map<Descriptor, Long> newest = new ConcurrentHashMap<>();

  public StageTrees(FileIndexes indexes) {
    this.indexes = indexes;
  }

  /** In it, the base is the layer 0. */
  public ListedTree of(ResolvedBase base, List<LayerResult> layers) throws IOException {
    List<Digest> contents = contents(base, layers);
    int known = contents.size();
    ListedTree lower = recent.get(contents);
    while (lower == null && --known > 0) {
      lower = recent.get(contents.subList(0, known));
    }
    List<ListedTree.Listed> rest = new ArrayList<>();
    for (int i = known; i < contents.size(); i++) {
      rest.add(i == 0 ? listed(base) : listed(layers.get(i - 1).record()));
    }
    ListedTree tree =
        lower == null ? new ListedTree(rest) : rest.isEmpty() ? lower : lower.with(rest);
    recent.put(contents, tree);
    return tree;
  }

  /** The digests of the base and of each layer. */
  public static List<Digest> contents(ResolvedBase base, List<LayerResult> layers) {
    return Stream.concat(
            Stream.of(base.content()), layers.stream().map(layer -> layer.record().content()))
        .toList();
  }

  private ListedTree.Listed listed(ResolvedBase base) throws IOException {
    Image image = Image.of(base.config(), base.layers(), indexes.blobs());
    List<Entries> tars =
        IntStream.range(0, base.layers().size())
            .<Entries>mapToObj(index -> sink -> Layers.read(image, index, sink))
            .toList();
    return new ListedTree.Listed(
        tars.isEmpty()
            ? Listing.of(sink -> {})
            : Listing.load(indexes.base(base).listing(), indexes.blobs()),
        Lists.reverse(tars));
  }

  private ListedTree.Listed listed(LayerRecord layer) throws IOException {
    List<Entries> tars =
        layer.parts().stream()
            .<Entries>map(
                part ->
                    sink ->
                        Layers.read(
                            part.blob(), indexes.blobs().open(part.blob()), part.diffId(), sink))
            .toList();
    return new ListedTree.Listed(indexes.listing(layer), tars);
  }

  /** The time of a layer's newest file. */
  public long newest(LayerRecord layer) throws IOException {
    if (!newest.containsKey(layer.listing())) {
      newest.put(layer.listing(), FileIndexes.newest(indexes.listing(layer)));
    }
    return requireNonNull(newest.get(layer.listing()));
  }
}
