package dev.varve.build;

import dev.varve.Background;
import dev.varve.oci.BlobSource;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Digest;
import dev.varve.registry.Reference;
import dev.varve.registry.Registries;
import dev.varve.store.Store;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.Consumer;

/** The store's blobs, and those that are known to be elsewhere and are fetched on first use. */
final class Blobs implements BlobSource, AutoCloseable {
  private static final int DOWNLOADS_AT_ONCE = 4;

  private final Store store;
  private final Registries registries;
  private final Consumer<Event> events;
  private final Map<Digest, Reference> inRegistry = new ConcurrentHashMap<>();
  private final Map<Digest, BlobSource> onDisk = new ConcurrentHashMap<>();
  private final Map<Digest, Future<?>> downloads = new ConcurrentHashMap<>();
  private final Background background = new Background("download", DOWNLOADS_AT_ONCE);

  Blobs(Store store, Registries registries, Consumer<Event> events) {
    this.store = store;
    this.registries = registries;
    this.events = events;
  }

  void locate(List<Descriptor> blobs, Reference repository) {
    blobs.forEach(blob -> inRegistry.put(blob.digest(), repository));
  }

  /** Notes blobs that are read where they lie, so that the store need not hold a copy. */
  void locate(List<Descriptor> blobs, BlobSource source) {
    blobs.forEach(blob -> onDisk.put(blob.digest(), source));
  }

  /** A repository that a push can mount the blob from. */
  Optional<Reference> repositoryOf(Descriptor blob) {
    return Optional.ofNullable(inRegistry.get(blob.digest()));
  }

  boolean isLocal(Descriptor blob) throws IOException {
    return onDisk.containsKey(blob.digest()) || store.has(blob);
  }

  @Override
  public InputStream open(Descriptor blob) throws IOException {
    BlobSource source = onDisk.get(blob.digest());
    if (source != null) {
      return source.open(blob);
    }
    fetch(List.of(blob));
    return store.open(blob);
  }

  /** Brings into the store, side by side, those of the blobs that a registry is known to have. */
  void fetch(List<Descriptor> blobs) throws IOException {
    for (Future<?> download : startFetching(blobs)) {
      Background.await(download);
    }
  }

  /**
   * A source for a reader that goes through {@code blobs} in order but may skip the first ones, as
   * an engine does. Its first request starts the download of all that follow.
   */
  BlobSource readingAhead(List<Descriptor> blobs) {
    List<Digest> order = blobs.stream().map(Descriptor::digest).toList();
    return blob -> {
      int index = order.indexOf(blob.digest());
      if (index >= 0) {
        startFetching(blobs.subList(index, blobs.size()));
      }
      return open(blob);
    };
  }

  private List<Future<?>> startFetching(List<Descriptor> blobs) throws IOException {
    List<Future<?>> started = new ArrayList<>();
    for (Descriptor blob : blobs) {
      Reference repository = inRegistry.get(blob.digest());
      if (repository != null && !isLocal(blob)) {
        started.add(
            downloads.computeIfAbsent(
                blob.digest(), digest -> background.start(() -> download(blob, repository))));
      }
    }
    return started;
  }

  private Descriptor download(Descriptor blob, Reference repository) throws IOException {
    String what = "pull " + blob.digest().brief();
    try (InputStream in = registries.open(repository).open(blob)) {
      store.put(
          blob,
          new FilterInputStream(in) {
            private long done;

            @Override
            public int read(byte[] buffer, int offset, int length) throws IOException {
              int count = in.read(buffer, offset, length);
              if (count > 0) {
                done += count;
                events.accept(new Event.Transfer(what, done, blob.size()));
              }
              return count;
            }
          });
    }
    return blob;
  }

  @Override
  public void close() {
    background.close();
  }
}
