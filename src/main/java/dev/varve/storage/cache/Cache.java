package dev.varve.storage.cache;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.VarveException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.recipe.plan.Key;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Documents under keys, in the store and in a registry. Each is the config of an OCI manifest whose
 * layers are the blobs it refers to, which keeps those alive. A registry gets a {@link
 * RecordImage}.
 */
public final class Cache implements AutoCloseable {
  private static final int FORMAT = 1;
  private static final String MEDIA_TYPE = "application/vnd.varve.cache.v" + FORMAT + "+json";

  private record Document(Digest key, JsonNode value) {}

  /** A document, and whether it was this machine's. */
  public record Hit<T>(T value, boolean local) {}

  /** Works out a document that is not cached. */
  public interface Computation<T> {
    T compute() throws IOException;

    /** One that works its value out when it is first asked, and no more. */
    static <T> Computation<T> once(Computation<T> computation) {
      List<T> value = new ArrayList<>();
      return () -> {
        synchronized (value) {
          if (value.isEmpty()) {
            value.add(computation.compute());
          }
          return value.get(0);
        }
      };
    }
  }

  private final Store store;
  private final BlobFetcher blobs;
  private final Optional<RegistryCache> registry;

  public Cache(Store store, BlobFetcher blobs, Optional<RegistryCache> registry) {
    this.store = store;
    this.blobs = blobs;
    this.registry = registry;
  }

  /** A key for something other than a layer. */
  public static Digest key(String kind, Object... parts) {
    return Digest.of(Json.bytes(List.of(kind, Key.FORMAT, List.of(parts))));
  }

  public <T> Optional<T> find(Digest key, Class<T> type) throws IOException {
    return lookUp(key, type).map(Hit::value);
  }

  /** The document under a key, made and saved if need be; {@code blobs} names what it refers to. */
  public <T> T computeIfAbsent(
      Digest key, Class<T> type, Computation<T> computation, Function<T, List<Descriptor>> blobs)
      throws IOException {
    Optional<T> known = find(key, type);
    if (known.isPresent()) {
      return known.get();
    }
    T value = computation.compute();
    save(key, value, blobs.apply(value));
    return value;
  }

  /** The document under a key, if every blob that it refers to can be had. */
  public <T> Optional<Hit<T>> lookUp(Digest key, Class<T> type) throws IOException {
    Optional<Manifest> local = store.record(key);
    if (local.isPresent() && isWhole(local.get())) {
      registry.ifPresent(shared -> shared.offer(key, local.get()));
      return Optional.of(new Hit<>(read(key, local.get(), type), true));
    }
    Optional<Manifest> record =
        registry.isPresent() ? registry.get().find(key, local) : Optional.empty();
    return adopt(key, record, type).map(value -> new Hit<>(value, false));
  }

  /** The registry's latest document under a key, whatever the store holds. */
  public <T> Optional<T> findShared(Digest key, Class<T> type) throws IOException {
    Optional<Manifest> record =
        registry.isPresent() ? registry.get().findLatest(key, store.record(key)) : Optional.empty();
    return adopt(key, record, type);
  }

  private <T> Optional<T> adopt(Digest key, Optional<Manifest> record, Class<T> type)
      throws IOException {
    if (record.isEmpty()) {
      return Optional.empty();
    }
    T value = read(key, record.get(), type);
    store.putRecord(key, record.get());
    return Optional.of(value);
  }

  /** Whether there is a record under a key, whatever has become of its blobs. */
  public boolean has(Digest key) throws IOException {
    return store.record(key).isPresent() || (registry.isPresent() && registry.get().has(key));
  }

  /** Whether a look-up has missed because the registry has lost or damaged a blob. */
  public boolean isBroken(Digest key) {
    return registry.filter(shared -> shared.isBroken(key)).isPresent();
  }

  public void save(Digest key, Object value, List<Descriptor> referred) throws IOException {
    Descriptor document = store.put(MEDIA_TYPE, Json.bytes(new Document(key, Json.tree(value))));
    Manifest record = Manifest.image(document, referred);
    store.putRecord(key, record);
    registry.ifPresent(shared -> shared.upload(key, record));
  }

  /** Warns, before a long step, if its result could not be written to the registry. */
  public void checkWritable() throws IOException {
    if (registry.isPresent()) {
      registry.get().checkWritable();
    }
  }

  /** Waits for the registry to have everything, and returns the first failure if it will not. */
  public Optional<Exception> finishUploads() {
    return registry.flatMap(RegistryCache::finish);
  }

  @Override
  public void close() {
    registry.ifPresent(RegistryCache::close);
  }

  private boolean isWhole(Manifest record) throws IOException {
    return store.hasAll(
        record.blobs().stream()
            .filter(blob -> !blob.mediaType().equals(MediaTypes.EMPTY))
            .toList());
  }

  private <T> T read(Digest key, Manifest record, Class<T> type) throws IOException {
    String what = "the cache record " + key.brief();
    Document document = Json.read(blobs.read(record.config()), Document.class, what);
    if (!record.config().mediaType().equals(MEDIA_TYPE) || !key.equals(document.key())) {
      throw new VarveException(
          "%s was written for another key; delete the tags that hold %s from the cache repository"
              .formatted(what, key.hex()));
    }
    return Json.read(Json.bytes(document.value()), type, what);
  }
}
