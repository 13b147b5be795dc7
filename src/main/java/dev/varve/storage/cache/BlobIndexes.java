package dev.varve.storage.cache;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.varve.Background;
import dev.varve.format.layer.Layers;
import dev.varve.format.layer.Listing;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.Entries;
import dev.varve.inspect.FileFacts;
import dev.varve.inspect.LayerIndex;
import dev.varve.storage.progress.Event;
import dev.varve.storage.progress.MeteredStream;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** The index of each blob of any image. A blob is read for that once, and its index is cached. */
public record BlobIndexes(Store store, BlobFetcher blobs, Cache cache, Consumer<Event> events) {
  /** Each may hold a library of some gigabytes on disk. */
  private static final int BLOBS_AT_ONCE = Math.min(4, Runtime.getRuntime().availableProcessors());

  private record Stored(
      @JsonProperty("listing") Descriptor listing, @JsonProperty("facts") Descriptor facts) {}

  /** Something to work out for the blob at a position in an image. */
  public interface BlobWork<T> {
    T on(int blob) throws IOException;
  }

  /** In the image's order. */
  public List<LayerIndex> of(Image image) throws IOException {
    return forEachBlob(image, blob -> of(image, blob, List.of()));
  }

  /** {@code mounts} are the cache folders of the step that made the blob. */
  public LayerIndex of(Image image, int blob, List<String> mounts) throws IOException {
    Cache.Computation<Stored> read =
        () -> {
          LayerIndex index = LayerIndex.read(entries(image, blob, "read"), mounts, store.scratch());
          return new Stored(index.listing().save(store), index.facts().save(store));
        };
    Digest key =
        Cache.key("blob index", FileFacts.MEDIA_TYPE, image.config().diffIds().get(blob), mounts);
    Stored stored =
        cache.computeIfAbsent(key, Stored.class, read, made -> List.of(made.listing, made.facts));
    return new LayerIndex(Listing.load(stored.listing, blobs), FileFacts.load(stored.facts, blobs));
  }

  /** A blob's entries, whose reading shows as progress under a verb. */
  public Entries entries(Image image, int blob, String verb) {
    BlobSource metered =
        given ->
            new MeteredStream(
                blobs.open(given), verb + " " + given.digest().brief(), given.size(), events);
    return sink -> Layers.read(new Image(image.manifest(), image.config(), metered), blob, sink);
  }

  /**
   * Starts with the largest, which decides when all are done. The results are in the image's order.
   */
  public static <T> List<T> forEachBlob(Image image, BlobWork<T> work) throws IOException {
    List<Descriptor> layers = image.manifest().layers();
    List<Integer> order =
        IntStream.range(0, layers.size())
            .boxed()
            .sorted(Comparator.comparingLong(i -> -layers.get(i).size()))
            .toList();
    Map<Integer, T> results = new ConcurrentSkipListMap<>();
    Background.forEach("blob", BLOBS_AT_ONCE, order, blob -> results.put(blob, work.on(blob)));
    return List.copyOf(results.values());
  }
}
