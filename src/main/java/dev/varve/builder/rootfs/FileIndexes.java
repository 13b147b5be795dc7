package dev.varve.builder.rootfs;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.CacheBuilder;
import com.google.common.primitives.Ints;
import dev.varve.Varve;
import dev.varve.format.layer.Layers;
import dev.varve.format.layer.Listing;
import dev.varve.format.layer.Part;
import dev.varve.format.layer.Parts;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.input.resolve.ResolvedBase;
import dev.varve.inspect.FileFacts;
import dev.varve.inspect.LayerIndex;
import dev.varve.inspect.LayerScanner;
import dev.varve.inspect.check.CheckedImage;
import dev.varve.inspect.check.CheckedLayer;
import dev.varve.inspect.check.ImageCheck;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOFunction;

/** The listings and facts of a base and of layers. What no record holds is read once. */
public record FileIndexes(
    Store store, BlobFetcher blobs, Cache cache, Map<List<Descriptor>, LayerIndex> recent) {
  /** Of their compressed blobs. They take about ten times as much of the heap. */
  private static final int RECENT_BYTES = 6 << 20;

  public FileIndexes(Store store, BlobFetcher blobs, Cache cache) {
    this(
        store,
        blobs,
        cache,
        CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(RECENT_BYTES)
            .<List<Descriptor>, LayerIndex>weigher(
                (both, index) -> Ints.saturatedCast(both.get(0).size() + both.get(1).size()))
            .build()
            .asMap());
  }

  /**
   * A base, as one layer.
   *
   * @param newest the time of its newest file, or that of every layer if that is later
   * @param faults what the check of an image finds in it alone
   */
  public record BaseIndex(Descriptor listing, Descriptor facts, long newest, List<String> faults) {}

  public synchronized BaseIndex base(ResolvedBase base) throws IOException {
    return cache.computeIfAbsent(
        key(base),
        BaseIndex.class,
        () -> index(base),
        made -> List.of(made.listing(), made.facts()));
  }

  private static Digest key(ResolvedBase base) {
    return Cache.key(
        "base index",
        base.content(),
        base.config().settings(),
        FileFacts.MEDIA_TYPE,
        ImageCheck.RULES);
  }

  private BaseIndex index(ResolvedBase base) throws IOException {
    Image image = base.image(blobs);
    Path scratch = store.scratch();
    IOFunction<Integer, LayerIndex> read =
        i -> LayerIndex.read(to -> Layers.read(image, i, to), List.of(), scratch);
    LayerIndex index = LayerIndex.flatten(LayerScanner.forEachBlob(image, 0, read));
    return new BaseIndex(
        index.listing().save(store),
        index.facts().save(store),
        newest(index.listing()),
        new ImageCheck(new CheckedImage(List.of(CheckedLayer.ofBase(index)), base.config()))
            .faults());
  }

  public LayerIndex load(BaseIndex base) throws IOException {
    return load(base.listing(), base.facts());
  }

  /** {@code mounts} are the cache folders of the step that made the layer. */
  public LayerIndex load(LayerRecord layer, List<String> mounts) throws IOException {
    Descriptor facts = layer.facts();
    boolean current = facts != null && facts.mediaType().equals(FileFacts.MEDIA_TYPE);
    return load(layer.listing(), current ? requireNonNull(facts) : lateFacts(layer, mounts));
  }

  private LayerIndex load(Descriptor listing, Descriptor facts) throws IOException {
    List<Descriptor> both = List.of(listing, facts);
    LayerIndex index = recent.get(both);
    if (index == null) {
      blobs.fetch(both);
      index = new LayerIndex(Listing.load(listing, blobs), FileFacts.load(facts, blobs));
      recent.put(both, index);
    }
    return index;
  }

  /** For a record with none, or with older ones. Slices hold only kernels, and stay unread. */
  private Descriptor lateFacts(LayerRecord layer, List<String> mounts) throws IOException {
    List<Part> common = layer.parts().stream().filter(part -> part.slice().isEmpty()).toList();
    Cache.Computation<Descriptor> read =
        () -> {
          blobs.fetch(common.stream().map(Part::blob).toList());
          return LayerIndex.read(sink -> Parts.read(common, blobs, sink), mounts, store.scratch())
              .facts()
              .save(store);
        };
    return cache.computeIfAbsent(
        Cache.key("file facts", FileFacts.MEDIA_TYPE, layer.content(), mounts),
        Descriptor.class,
        read,
        List::of);
  }

  /**
   * The time of the newest file. One in the future is passed over: make and Ninja never finish with
   * such a source.
   */
  public static long newest(Stream<Entry> entries) {
    long now = Instant.now().getEpochSecond();
    return entries
        .mapToLong(Entry::mtime)
        .filter(time -> time <= now)
        .reduce(Varve.EPOCH.getEpochSecond(), Math::max);
  }

  public static long newest(Listing listing) {
    return newest(listing.items().stream().map(Listing.Item::entry));
  }

  public Listing listing(LayerRecord layer) throws IOException {
    return Listing.load(layer.listing(), blobs);
  }

  /** The folders that have extended attributes in any of these layers. */
  public Set<Name> foldersWithAttributes(List<Descriptor> listings) throws IOException {
    Set<Name> all = new HashSet<>();
    for (Descriptor listing : listings) {
      for (Entry folder : Listing.load(listing, blobs).folders()) {
        if (folder.hasXattrs()) {
          all.add(folder.name());
        }
      }
    }
    return all;
  }
}
