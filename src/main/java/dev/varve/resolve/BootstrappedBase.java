package dev.varve.resolve;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.cache.Cache;
import dev.varve.cache.LayerRecord;
import dev.varve.cache.Packager;
import dev.varve.layer.Part;
import dev.varve.lock.LockFile;
import dev.varve.oci.Digest;
import dev.varve.oci.Image;
import dev.varve.oci.ImageConfig;
import dev.varve.oci.Json;
import dev.varve.oci.Manifest;
import dev.varve.oci.Platform;
import dev.varve.pipeline.BuildResult;
import dev.varve.pipeline.Services;
import dev.varve.progress.Event;
import dev.varve.progress.StepLog;
import dev.varve.recipe.Base;
import dev.varve.recipe.Os;
import dev.varve.recipe.Pin;
import dev.varve.source.Bootstrap;
import dev.varve.source.DownloadCache;
import dev.varve.store.Store;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Bases that are made from Debian's packages, and cached as a layer is. */
public final class BootstrappedBase {
  private record Made(
      @JsonProperty("layer") LayerRecord layer,
      @JsonProperty("aptSources") List<String> aptSources,
      @JsonProperty("pins") List<Pin> pins,
      @JsonProperty("system") Os system) {}

  private final Store store;
  private final Bootstrap bootstrap;
  private final Cache cache;
  private final Packager packager;
  private final DownloadCache supplies;
  private final Consumer<Event> events;

  public BootstrappedBase(
      Services services, Cache cache, Packager packager, DownloadCache supplies) {
    this.store = services.store();
    this.bootstrap = new Bootstrap(store, services.downloads(), services.network());
    this.events = services.events();
    this.cache = cache;
    this.packager = packager;
    this.supplies = supplies;
  }

  /** The configuration of an image that came as files alone. */
  static ImageConfig bareConfig() {
    ObjectNode settings = Json.object();
    settings.putArray("Cmd").add("/bin/bash");
    return ImageConfig.empty(Platform.LINUX_AMD64).withSettings(settings);
  }

  Optional<ResolvedBase> find(Base.Bootstrap base, Optional<LockFile.BaseLock> lock)
      throws IOException {
    Optional<Made> made = cache.find(key(base, lock.map(BootstrappedBase::resolved)), Made.class);
    return made.isPresent()
        ? Optional.of(image(base, made.get(), made.get().layer().parts()))
        : Optional.empty();
  }

  ResolvedBase get(Base.Bootstrap base, Optional<LockFile.BaseLock> lock) throws IOException {
    Optional<Bootstrap.Resolved> pinned = lock.map(BootstrappedBase::resolved);
    try (Closeable unused = store.lock(key(base, pinned))) {
      Optional<Made> known = cache.find(key(base, pinned), Made.class);
      return packed(base, known.isPresent() ? known.get() : make(base, pinned));
    }
  }

  ResolvedBase refresh(Base.Bootstrap base) throws IOException {
    return packed(base, make(base, Optional.empty()));
  }

  private ResolvedBase packed(Base.Bootstrap base, Made made) throws IOException {
    supplies.share(made.pins(), List.of());
    return image(base, made, packager.parts(made.layer(), Optional.empty()));
  }

  private Made make(Base.Bootstrap base, Optional<Bootstrap.Resolved> pinned) throws IOException {
    String reason = "bootstrapping Debian " + base.suite();
    events.accept(new Event.Started(ResolvedBase.NAME, reason));
    long start = System.nanoTime();
    Made made =
        StepLog.around(
            ResolvedBase.NAME,
            List.of(),
            store,
            events,
            log -> {
              Bootstrap.Resolved resolved =
                  pinned.isPresent() ? pinned.get() : bootstrap.resolve(base, log);
              Optional<Made> known = cache.find(key(base, Optional.of(resolved)), Made.class);
              return known.isPresent() ? known.get() : install(base, resolved, log);
            });
    if (pinned.isEmpty()) {
      cache.save(key(base, pinned), made, made.layer().blobs());
    }
    events.accept(
        new Event.Finished(
            new BuildResult.Layer(
                ResolvedBase.NAME,
                true,
                reason,
                true,
                made.layer().content(),
                made.layer().size(),
                Duration.ofNanos(System.nanoTime() - start))));
    return made;
  }

  private Made install(Base.Bootstrap base, Bootstrap.Resolved resolved, StepLog log)
      throws IOException {
    supplies.recover(resolved.pins(), List.of());
    LayerRecord layer = packager.write(sink -> bootstrap.build(base, resolved, sink, log));
    ImageConfig config = config(layer.parts());
    Os system =
        OsRelease.read(
            new Image(
                Manifest.image(
                    config.descriptor(), layer.parts().stream().map(Part::blob).toList()),
                config,
                store));
    Made made = new Made(layer, resolved.aptSources(), resolved.pins(), system);
    cache.save(key(base, Optional.of(resolved)), made, layer.blobs());
    return made;
  }

  private static Bootstrap.Resolved resolved(LockFile.BaseLock lock) {
    return new Bootstrap.Resolved(lock.aptSources(), lock.pins());
  }

  private static Digest key(Base.Bootstrap base, Optional<Bootstrap.Resolved> pinned) {
    return Cache.key(
        "bootstrap",
        Bases.describe(base),
        pinned.map(Bootstrap.Resolved::aptSources).orElse(List.of()),
        pinned.stream()
            .flatMap(resolved -> resolved.pins().stream())
            .map(Pin::sha256)
            .sorted()
            .toList());
  }

  private static ImageConfig config(List<Part> parts) {
    ImageConfig config = bareConfig();
    for (Part part : parts) {
      config = config.withLayer(part.diffId(), "varve " + ResolvedBase.NAME);
    }
    return config;
  }

  private static ResolvedBase image(Base.Bootstrap base, Made made, List<Part> parts) {
    return new ResolvedBase(
        config(parts),
        parts.stream().map(Part::blob).toList(),
        made.layer().content(),
        new LockFile.BaseLock(
            Bases.describe(base), null, made.system(), made.aptSources(), made.pins()));
  }
}
