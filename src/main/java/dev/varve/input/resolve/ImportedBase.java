package dev.varve.input.resolve;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.InputException;
import dev.varve.format.compress.Codec;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.oci.Json;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.oci.Platform;
import dev.varve.input.image.ImageSource;
import dev.varve.input.lock.LockFile;
import dev.varve.recipe.Os;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.progress.Event;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A base that is an existing image. It is opened once, and what was learnt of it is cached.
 *
 * @param name as a lock file has it
 */
public record ImportedBase(
    String name,
    ImageSource source,
    Store store,
    BlobFetcher blobs,
    Cache cache,
    Consumer<Event> events)
    implements BaseProvider {
  private record Imported(Descriptor config, List<Descriptor> layers, Os system) {}

  @Override
  public Optional<ResolvedBase> peek(Optional<LockFile.BaseLock> lock, boolean online)
      throws IOException {
    if (source.isAtHand()) {
      return Optional.of(get(lock));
    }
    Optional<Digest> identity = pinned(lock).peek(lastSeen(), online);
    Optional<Imported> known =
        identity.isPresent() ? cache.find(key(identity.get()), Imported.class) : Optional.empty();
    return known.isPresent()
        ? Optional.of(resolved(identity.get(), known.get()))
        : Optional.empty();
  }

  @Override
  public ResolvedBase get(Optional<LockFile.BaseLock> lock) throws IOException {
    Optional<Digest> last = lastSeen();
    Digest identity = pinned(lock).identify(last);
    Optional<Os> system =
        lock.filter(entry -> identity.equals(entry.digest())).map(LockFile.BaseLock::system);
    Imported imported =
        cache.computeIfAbsent(
            key(identity), Imported.class, () -> read(identity, system), this::blobsToKeep);
    if (!last.equals(Optional.of(identity))) {
      store.putNote("base " + name, identity.toString().getBytes(UTF_8));
    }
    return resolved(identity, imported);
  }

  @Override
  public ResolvedBase refresh() throws IOException {
    return get(Optional.empty());
  }

  private ImageSource pinned(Optional<LockFile.BaseLock> lock) {
    return lock.map(LockFile.BaseLock::digest).map(source::pinnedTo).orElse(source);
  }

  private Optional<Digest> lastSeen() throws IOException {
    return store.note("base " + name).map(bytes -> Digest.parse(new String(bytes, UTF_8)));
  }

  private Digest key(Digest identity) {
    return Cache.key(
        "base", source.kind(), identity, source.keepsBlobs() ? "" : Codec.GZIP.identity());
  }

  /** With {@code system} known, no layer is read. */
  private Imported read(Digest identity, Optional<Os> system) throws IOException {
    events.accept(new Event.Notice("reading the base " + name));
    Image image = source.pinnedTo(identity).open();
    if (!image.config().platform().matches(Platform.LINUX_AMD64)) {
      throw new InputException(
          "the base %s is for %s; Varve builds for %s"
              .formatted(name, image.config().platform(), Platform.LINUX_AMD64));
    }
    List<Descriptor> layers =
        image.manifest().layers().stream().map(Descriptor::asOciLayer).toList();
    source.offer(layers, blobs);
    Image inOrder = new Image(image.manifest(), image.config(), blobs.readingAhead(layers));
    Os found = system.isPresent() ? system.get() : OsRelease.read(inOrder);
    return new Imported(store.put(MediaTypes.CONFIG, image.config().bytes()), layers, found);
  }

  private List<Descriptor> blobsToKeep(Imported imported) {
    return Stream.concat(
            Stream.of(imported.config()),
            source.keepsBlobs() ? Stream.empty() : imported.layers().stream())
        .toList();
  }

  private ResolvedBase resolved(Digest identity, Imported imported) throws IOException {
    source.offer(imported.layers(), blobs);
    ImageConfig config =
        ImageConfig.parse(blobs.read(imported.config()), "the base's configuration");
    Digest pin = source.pin(identity, imported.config());
    var lock = LockFile.BaseLock.of(name, pin, imported.system());
    return new ResolvedBase(
        config, imported.layers(), Digest.of(Json.bytes(config.diffIds())), lock);
  }
}
