package dev.varve.input.image;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.storage.cache.BlobFetcher;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** A place from which one image is read. */
public interface ImageSource {
  /** The image as it is now. Its layers are in the store, unless the source {@link #keepsBlobs}. */
  Image open() throws IOException;

  /** The name of this kind of source in cache keys, which no release may change. */
  String kind();

  /**
   * A digest that changes whenever the image does, and costs less than opening it.
   *
   * @param last the previous answer, for a source that is out of reach
   */
  Digest identify(Optional<Digest> last) throws IOException;

  /** As {@link #identify}, but asks no engine, and no registry unless {@code online}. */
  default Optional<Digest> peek(Optional<Digest> last, boolean online) throws IOException {
    return Optional.of(identify(last));
  }

  /** The source of the image that had this identity. Most can serve only today's. */
  default ImageSource pinnedTo(Digest identity) {
    return this;
  }

  /** What a lock file pins the image by. */
  default Digest pin(Digest identity, Descriptor config) {
    return identity;
  }

  /** Whether its layers can be read one by one, so that the store need not keep a copy. */
  default boolean keepsBlobs() {
    return false;
  }

  /** If it keeps blobs, tells {@code fetcher} where to get these. */
  default void offer(List<Descriptor> layers, BlobFetcher fetcher) {}

  /** Whether opening it copies nothing and asks nobody. */
  default boolean isAtHand() {
    return false;
  }
}
