package dev.varve.storage.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.Background;
import dev.varve.VarveException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.storage.progress.Event;
import dev.varve.storage.registry.HiddenRepositoryException;
import dev.varve.storage.registry.Pusher;
import dev.varve.storage.registry.Reference;
import dev.varve.storage.registry.Registries;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** Cache records as tags of a repository. Each is uploaded while the build goes on. */
public final class RegistryCache implements AutoCloseable {
  private static final int RECORDS_AT_ONCE = 4;

  private final CacheOptions options;
  private final RecordTags tags;
  private final Consumer<Event> events;
  private final AtomicBoolean warnedOfHiding = new AtomicBoolean();
  private boolean checked;
  private final BlobFetcher blobs;
  private final Store store;
  private final Set<Digest> broken = ConcurrentHashMap.newKeySet();
  private final Background background = new Background("cache", RECORDS_AT_ONCE);
  private final Set<Digest> present = ConcurrentHashMap.newKeySet();
  private final List<Future<?>> uploads = new CopyOnWriteArrayList<>();

  public RegistryCache(
      CacheOptions options,
      Registries registries,
      Pusher pusher,
      BlobFetcher blobs,
      Store store,
      Consumer<Event> events) {
    this.store = store;
    this.options = options;
    Reference name = options.repository();
    this.tags = new RecordTags(name, registries.open(name), pusher, blobs, store);
    this.events = events;
    this.blobs = blobs;
  }

  /** The record under a key; {@code known} is the store's, which may spare the download. */
  Optional<Manifest> find(Digest key, Optional<Manifest> known) throws IOException {
    Optional<Manifest> record = ask(() -> tags.read(key, known), Optional.empty());
    if (record.isEmpty()) {
      return record;
    }
    for (Descriptor entry : record.get().blobs()) {
      if (blobs.isUnobtainable(entry)) {
        if (tags.advance(key)) {
          return find(key, Optional.empty());
        }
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

  /** Like {@link #find}, for a key whose record is replaced now and then. */
  Optional<Manifest> findLatest(Digest key, Optional<Manifest> known) throws IOException {
    ask(() -> tags.advance(key), false);
    return find(key, known);
  }

  /** Gets past a registry that will not say that the repository is yet to be made. */
  private <T> T ask(Cache.Computation<T> question, T ifEmpty) throws IOException {
    try {
      return question.compute();
    } catch (HiddenRepositoryException e) {
      if (options.planning()) {
        if (!warnedOfHiding.getAndSet(true)) {
          events.accept(
              new Event.Warning(
                  "the registry cache is taken to be empty, as it is until a build makes its repository: "
                      + e.getMessage()));
        }
        return ifEmpty;
      }
      if (options.readOnly()) {
        throw e;
      }
      checkWritable();
      return question.compute();
    }
  }

  /** Warns, once, if no record can be written. This makes the repository where a push does. */
  synchronized void checkWritable() throws IOException {
    if (checked || options.readOnly()) {
      return;
    }
    checked = true;
    try {
      byte[] note = "Varve writes this to learn whether it may.\n".getBytes(UTF_8);
      tags.tryWriting(Manifest.image(store.put(MediaTypes.BYTES, note), List.of()));
    } catch (InterruptedIOException e) {
      throw e;
    } catch (IOException e) {
      events.accept(
          new Event.Warning(
              "the registry cache takes no writes, so what is built now will not reach it: "
                  + e.getMessage()));
    }
  }

  /** Whether {@link #find} has passed over this key's record for a blob that cannot be had. */
  boolean isBroken(Digest key) {
    return broken.contains(key);
  }

  boolean has(Digest key) throws IOException {
    return ask(() -> tags.has(key), false);
  }

  /** Uploads a record from the store, unless the registry has one under that key. */
  void offer(Digest key, Manifest record) {
    if (!options.readOnly() && present.add(key)) {
      uploads.add(
          background.start(
              () -> find(key, Optional.of(record)).isPresent() ? record : send(key, record)));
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
    tags.write(key, sent);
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
