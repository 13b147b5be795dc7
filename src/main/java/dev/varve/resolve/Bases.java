package dev.varve.resolve;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.cache.BlobFetcher;
import dev.varve.cache.Cache;
import dev.varve.compress.Codec;
import dev.varve.image.DockerArchive;
import dev.varve.image.OciLayout;
import dev.varve.lock.LockFile;
import dev.varve.net.Network;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Digest;
import dev.varve.oci.Image;
import dev.varve.oci.ImageConfig;
import dev.varve.oci.Json;
import dev.varve.oci.Manifest;
import dev.varve.oci.MediaTypes;
import dev.varve.oci.Platform;
import dev.varve.pipeline.Services;
import dev.varve.progress.Event;
import dev.varve.recipe.Base;
import dev.varve.recipe.Os;
import dev.varve.registry.Reference;
import dev.varve.registry.Registries;
import dev.varve.sandbox.docker.Engines;
import dev.varve.store.FileHashes;
import dev.varve.store.Store;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Finds a base's configuration, layers and system, for every kind of base. */
public final class Bases {
  /** What was learnt of an image by reading it. */
  private record Imported(
      @JsonProperty("config") Descriptor config,
      @JsonProperty("layers") List<Descriptor> layers,
      @JsonProperty("system") Os system) {}

  private final Store store;
  private final Network network;
  private final Registries registries;
  private final Engines engines;
  private final BlobFetcher blobs;
  private final Cache cache;
  private final BootstrappedBase bootstrapped;
  private final Consumer<Event> events;

  public Bases(Services services, BlobFetcher blobs, Cache cache, BootstrappedBase bootstrapped) {
    this.store = services.store();
    this.network = services.network();
    this.registries = services.registries();
    this.engines = services.engines();
    this.events = services.events();
    this.blobs = blobs;
    this.cache = cache;
    this.bootstrapped = bootstrapped;
  }

  /**
   * How a lock file and an SBOM name a base: by what was asked for, and with no path of this
   * machine.
   */
  public static String describe(Base base) {
    if (base instanceof Base.Registry image) {
      return image.reference();
    } else if (base instanceof Base.Daemon image) {
      return "docker-daemon:" + image.reference();
    } else if (base instanceof Base.Layout layout) {
      return "oci:" + layout.folder().getFileName() + layout.tag().map(tag -> ":" + tag).orElse("");
    } else if (base instanceof Base.Archive archive) {
      return "docker-archive:" + archive.file().getFileName();
    } else if (base instanceof Base.Rootfs rootfs) {
      return "rootfs:" + rootfs.file().getFileName();
    }
    Base.Bootstrap bootstrap = (Base.Bootstrap) base;
    return "bootstrap:" + bootstrap.suite() + " " + String.join(",", bootstrap.components());
  }

  /** The name by which an engine finds the base, if it has one. */
  public static Optional<String> reference(Base base, Optional<LockFile.BaseLock> lock) {
    if (base instanceof Base.Registry image) {
      String name = image.reference();
      return Optional.of(
          lock.isEmpty() || name.contains("@") ? name : name + "@" + lock.get().digest());
    }
    return base instanceof Base.Daemon image ? Optional.of(image.reference()) : Optional.empty();
  }

  /**
   * The base as far as the caches know it. No engine is asked.
   *
   * @param online whether a registry may be asked what a tag stands for
   */
  public Optional<ResolvedBase> peek(Base base, Optional<LockFile.BaseLock> lock, boolean online)
      throws IOException {
    if (base instanceof Base.Bootstrap bootstrap) {
      return bootstrapped.find(bootstrap, lock);
    }
    Optional<Digest> identity = isNamed(base) ? pinned(base, lock) : Optional.of(identify(base));
    if (identity.isEmpty()) {
      identity =
          online && base instanceof Base.Registry ? Optional.of(identify(base)) : lastSeen(base);
    }
    if (identity.isEmpty()) {
      return Optional.empty();
    }
    if (base instanceof Base.Layout) {
      return Optional.of(get(base, lock));
    }
    Optional<Imported> known = cache.find(key(base, identity.get()), Imported.class);
    return known.isPresent()
        ? Optional.of(assemble(base, identity.get(), known.get()))
        : Optional.empty();
  }

  /** The base, as the lock pins it if there is one. */
  public ResolvedBase get(Base base, Optional<LockFile.BaseLock> lock) throws IOException {
    if (base instanceof Base.Bootstrap bootstrap) {
      return bootstrapped.get(bootstrap, lock);
    }
    Optional<Digest> pinned = pinned(base, lock);
    Digest identity = pinned.isPresent() ? pinned.get() : identify(base);
    if (base instanceof Base.Layout layout) {
      Image image = OciLayout.read(layout.folder(), layout.tag());
      blobs.locate(image.manifest().blobs(), image.blobs());
    }
    Optional<Imported> known = cache.find(key(base, identity), Imported.class);
    Imported imported =
        known.isPresent()
            ? known.get()
            : importBase(base, identity, lock.filter(entry -> identity.equals(entry.digest())));
    if (isNamed(base) && !lastSeen(base).equals(Optional.of(identity))) {
      store.putNote(note(base), identity.toString().getBytes(UTF_8));
    }
    return assemble(base, identity, imported);
  }

  /** The base as it is now, whatever was locked or bootstrapped before. */
  public ResolvedBase refresh(Base base) throws IOException {
    return base instanceof Base.Bootstrap bootstrap
        ? bootstrapped.refresh(bootstrap)
        : get(base, Optional.empty());
  }

  /** Whether the base goes by a name that someone else must be asked about. */
  private static boolean isNamed(Base base) {
    return base instanceof Base.Registry || base instanceof Base.Daemon;
  }

  /** Only a registry can serve an older image than the one that a name stands for today. */
  private static Optional<Digest> pinned(Base base, Optional<LockFile.BaseLock> lock) {
    return base instanceof Base.Registry image
        ? lock.map(LockFile.BaseLock::digest).or(() -> Reference.parse(image.reference()).digest())
        : Optional.empty();
  }

  private Digest identify(Base base) throws IOException {
    if (base instanceof Base.Registry image) {
      return resolveTag(image);
    } else if (base instanceof Base.Daemon image) {
      return engines
          .get()
          .imageId(image.reference())
          .orElseThrow(
              () ->
                  new VarveException(
                      "the engine has no image " + image.reference() + "; pull or load it first"));
    } else if (base instanceof Base.Layout layout) {
      return OciLayout.read(layout.folder(), layout.tag()).manifest().digest();
    }
    FileHashes hashes = new FileHashes(store);
    Digest digest =
        hashes.of(
            base instanceof Base.Archive archive ? archive.file() : ((Base.Rootfs) base).file());
    hashes.save();
    return digest;
  }

  private Digest resolveTag(Base.Registry base) throws IOException {
    Optional<Digest> last = lastSeen(base);
    if (network.offline() && last.isPresent()) {
      return last.get();
    }
    Reference reference = Reference.parse(base.reference());
    return registries
        .open(reference)
        .manifest(reference.qualifier())
        .orElseThrow(
            () ->
                new VarveException(
                    "the base " + base.reference() + " does not exist; check its name and tag"))
        .digest();
  }

  private Optional<Digest> lastSeen(Base base) throws IOException {
    return store.note(note(base)).map(bytes -> Digest.parse(new String(bytes, UTF_8)));
  }

  private static String note(Base base) {
    return "base " + describe(base);
  }

  private static Digest key(Base base, Digest identity) {
    return Cache.key(
        "base",
        base.kind(),
        identity,
        base instanceof Base.Registry || base instanceof Base.Layout ? "" : Codec.GZIP.identity());
  }

  private Imported importBase(Base base, Digest identity, Optional<LockFile.BaseLock> lock)
      throws IOException {
    events.accept(new Event.Notice("reading the base " + describe(base)));
    Image image = read(base, identity);
    if (!image.config().platform().matches(Platform.LINUX_AMD64)) {
      throw new InputException(
          "the base "
              + describe(base)
              + " is for "
              + image.config().platform()
              + "; Varve builds for "
              + Platform.LINUX_AMD64);
    }
    List<Descriptor> layers =
        image.manifest().layers().stream()
            .map(
                layer ->
                    Descriptor.of(
                        MediaTypes.ociLayer(layer.mediaType()), layer.digest(), layer.size()))
            .toList();
    Os system =
        lock.isPresent()
            ? lock.get().system()
            : OsRelease.read(
                new Image(image.manifest(), image.config(), blobs.readingAhead(layers)));
    Imported imported =
        new Imported(store.put(MediaTypes.CONFIG, image.config().bytes()), layers, system);

    // Layers that a registry or a layout keeps are not the cache's to keep.
    List<Descriptor> kept = new ArrayList<>(List.of(imported.config()));
    if (!(base instanceof Base.Registry || base instanceof Base.Layout)) {
      kept.addAll(layers);
    }
    cache.save(key(base, identity), imported, kept);
    return imported;
  }

  private Image read(Base base, Digest identity) throws IOException {
    if (base instanceof Base.Registry named) {
      Reference reference = Reference.parse(named.reference());
      Image image = registries.open(reference).image(identity.toString());
      blobs.locate(image.manifest().layers(), reference);
      return image;
    } else if (base instanceof Base.Layout layout) {
      return OciLayout.read(layout.folder(), layout.tag());
    } else if (base instanceof Base.Rootfs rootfs) {
      return readRootfs(rootfs.file());
    }
    try (InputStream in =
        base instanceof Base.Daemon named
            ? engines.get().save(named.reference())
            : Files.newInputStream(((Base.Archive) base).file())) {
      return DockerArchive.read(in, store, store);
    }
  }

  /** The tar is kept as it is, as {@code docker import} keeps it. */
  private Image readRootfs(Path file) throws IOException {
    MessageDigest diffId = Digest.hasher();
    try (InputStream tar = Codec.decompress(Files.newInputStream(file))) {
      Descriptor layer =
          Codec.GZIP.store(store, out -> tar.transferTo(new DigestOutputStream(out, diffId)));
      ImageConfig config =
          BootstrappedBase.bareConfig()
              .withLayer(Digest.finish(diffId), "varve " + ResolvedBase.NAME);
      return new Image(Manifest.image(config.descriptor(), List.of(layer)), config, store);
    }
  }

  private ResolvedBase assemble(Base base, Digest identity, Imported imported) throws IOException {
    if (base instanceof Base.Registry image) {
      blobs.locate(imported.layers(), Reference.parse(image.reference()));
    }
    ImageConfig config =
        ImageConfig.parse(blobs.read(imported.config()), "the base's configuration");
    // An engine's id for an image depends on its storage driver; the configuration does not.
    Digest pin = base instanceof Base.Daemon ? imported.config().digest() : identity;
    return new ResolvedBase(
        config,
        imported.layers(),
        Digest.of(Json.bytes(config.diffIds())),
        new LockFile.BaseLock(describe(base), pin, imported.system(), List.of(), List.of()));
  }
}
