package dev.varve.cache;

import dev.varve.Background;
import dev.varve.VarveException;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Digest;
import dev.varve.oci.Manifest;
import dev.varve.registry.Pusher;
import dev.varve.registry.Registries;
import dev.varve.registry.Repository;
import dev.varve.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;

/**
 * Cache records as tags of a repository. Each is uploaded as soon as it exists, while the build
 * goes on.
 */
public final class RegistryCache implements AutoCloseable {
  private static final int RECORDS_AT_ONCE = 4;

  private final CacheOptions options;
  private final Repository repository;
  private final Pusher pusher;
  private final BlobFetcher blobs;
  private final Store store;
  private final Set<Digest> broken = ConcurrentHashMap.newKeySet();
  private final Background background = new Background("cache", RECORDS_AT_ONCE);
  private final Set<Digest> present = ConcurrentHashMap.newKeySet();
  private final List<Future<?>> uploads = new CopyOnWriteArrayList<>();

  public RegistryCache(
      CacheOptions options, Registries registries, Pusher pusher, BlobFetcher blobs, Store store) {
    this.store = store;
    this.options = options;
    this.repository = registries.open(options.repository());
    this.pusher = pusher;
    this.blobs = blobs;
  }

  static String tag(Digest key) {
    return "varve-v1-" + key.hex();
  }

  Optional<Manifest> find(Digest key) throws IOException {
    Optional<Manifest> record = repository.manifest(tag(key));
    if (record.isEmpty()) {
      return record;
    }
    for (Descriptor entry : record.get().blobs()) {
      if (blobs.isUnobtainable(entry)) {
        broken.add(key);
        return Optional.empty();
      }
    }
    present.add(key);
    blobs.locate(record.get().blobs(), options.repository());
    return Optional.of(
        Manifest.image(
            PaddedCopy.original(record.get().config()),
            record.get().layers().stream().map(PaddedCopy::original).toList()));
  }

  /** Whether {@link #find} has passed over this key's record for a blob that cannot be had. */
  boolean isBroken(Digest key) {
    return broken.contains(key);
  }

  boolean has(Digest key) throws IOException {
    return repository.manifest(tag(key)).isPresent();
  }

  /** Uploads a record from the store, unless the registry has one under that key. */
  void offer(Digest key, Manifest record) {
    if (!options.readOnly() && present.add(key)) {
      uploads.add(background.start(() -> find(key).isPresent() ? record : send(key, record)));
    }
  }

  void upload(Digest key, Manifest record) {
    if (!options.readOnly()) {
      present.add(key);
      uploads.add(background.start(() -> send(key, record)));
    }
  }

  /** Waits for the uploads, and returns the first failure among them. */
  Optional<Exception> finish() {
    Optional<Exception> failure = Optional.empty();
    for (Future<?> upload : uploads) {
      try {
        Background.await(upload);
      } catch (IOException | VarveException e) {
        failure = failure.or(() -> Optional.of(e));
      }
    }
    return failure;
  }

  private Manifest send(Digest key, Manifest record) throws IOException {
    List<Descriptor> layers = new ArrayList<>();
    for (Descriptor blob : record.layers()) {
      layers.add(sound(blob));
    }
    Manifest sent = Manifest.image(sound(record.config()), layers);
    pusher.push(
        sent, List.of(options.repository().withQualifier(tag(key))), blobs, blobs::repositoryOf);
    blobs.locate(sent.blobs(), options.repository());
    return record;
  }

  private Descriptor sound(Descriptor blob) throws IOException {
    if (!blobs.isDamagedInRegistry(blob)) {
      return blob;
    }
    blobs.fetch(List.of(blob));
    return PaddedCopy.of(blob, store);
  }

  @Override
  public void close() {
    background.close();
  }
}
