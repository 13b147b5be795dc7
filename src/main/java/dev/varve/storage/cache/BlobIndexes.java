package dev.varve.storage.cache;

import dev.varve.format.layer.Layers;
import dev.varve.format.layer.Listing;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.Entries;
import dev.varve.inspect.FileFacts;
import dev.varve.inspect.LayerIndex;
import dev.varve.inspect.LayerScanner;
import dev.varve.storage.progress.Event;
import dev.varve.storage.progress.MeteredStream;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;

/** The index of each blob of any image. A blob is read for that once, and its index is cached. */
public record BlobIndexes(Store store, BlobFetcher blobs, Cache cache, Consumer<Event> events) {

  private record Stored(Descriptor listing, Descriptor facts) {}

  /** In the image's order. */
  public List<LayerIndex> of(Image image) throws IOException {
    return LayerScanner.forEachBlob(image, 0, blob -> of(image, blob, List.of()));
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
}
