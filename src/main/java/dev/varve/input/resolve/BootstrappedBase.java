package dev.varve.input.resolve;

import dev.varve.format.layer.Part;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.input.image.RootfsSource;
import dev.varve.input.lock.LockFile;
import dev.varve.input.source.Bootstrap;
import dev.varve.input.source.DownloadCache;
import dev.varve.recipe.Os;
import dev.varve.recipe.Pin;
import dev.varve.recipe.plan.BuildUnit;
import dev.varve.recipe.source.Base;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.cache.Packager;
import dev.varve.storage.progress.Event;
import dev.varve.storage.progress.LayerReport;
import dev.varve.storage.progress.StepLog;
import dev.varve.storage.store.Store;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** A base that mmdebstrap makes from Debian's packages. It is cached as a layer is. */
public record BootstrappedBase(
    Base.Bootstrap base,
    Bootstrap bootstrap,
    Store store,
    Cache cache,
    Packager packager,
    DownloadCache downloads,
    Consumer<Event> events)
    implements BaseProvider {
  private record Bootstrapped(
      LayerRecord layer, List<String> aptSources, List<Pin> pins, Os system) {}

  @Override
  public Optional<ResolvedBase> peek(Optional<LockFile.BaseLock> lock, boolean online)
      throws IOException {
    Optional<Bootstrapped> made =
        cache.find(key(lock.map(BootstrappedBase::resolved)), Bootstrapped.class);
    return made.isPresent()
        ? Optional.of(asBase(made.get(), made.get().layer().parts()))
        : Optional.empty();
  }

  @Override
  public ResolvedBase get(Optional<LockFile.BaseLock> lock) throws IOException {
    Optional<Bootstrap.Resolved> pinned = lock.map(BootstrappedBase::resolved);
    try (Closeable unused = store.lock(key(pinned))) {
      Optional<Bootstrapped> known = cache.find(key(pinned), Bootstrapped.class);
      return packed(known.isPresent() ? known.get() : make(pinned));
    }
  }

  @Override
  public ResolvedBase refresh() throws IOException {
    return packed(make(Optional.empty()));
  }

  private ResolvedBase packed(Bootstrapped made) throws IOException {
    downloads.share(made.pins(), List.of());
    return asBase(made, packager.partsOfBase(made.layer()));
  }

  private Bootstrapped make(Optional<Bootstrap.Resolved> pinned) throws IOException {
    String name = BuildUnit.BASE.name();
    String reason = "bootstrapping Debian " + base.suite();
    events.accept(new Event.Started(name, reason));
    long start = System.nanoTime();
    Bootstrapped made = StepLog.around(name, List.of(), store, events, log -> make(pinned, log));
    if (pinned.isEmpty()) {
      cache.save(key(pinned), made, made.layer().blobs());
    }
    Duration time = Duration.ofNanos(System.nanoTime() - start);
    LayerRecord layer = made.layer();
    events.accept(
        new Event.Finished(LayerReport.ran(name, reason, layer.content(), layer.size(), time)));
    return made;
  }

  private Bootstrapped make(Optional<Bootstrap.Resolved> pinned, StepLog log) throws IOException {
    Bootstrap.Resolved resolved = pinned.isPresent() ? pinned.get() : bootstrap.resolve(base, log);
    Digest key = key(Optional.of(resolved));
    return cache.computeIfAbsent(
        key, Bootstrapped.class, () -> install(resolved, log), made -> made.layer().blobs());
  }

  private Bootstrapped install(Bootstrap.Resolved resolved, StepLog log) throws IOException {
    downloads.recover(resolved.pins(), List.of());
    LayerRecord layer = packager.write(sink -> bootstrap.build(base, resolved, sink, log));
    Os system = OsRelease.read(image(layer.parts()));
    return new Bootstrapped(layer, resolved.aptSources(), resolved.pins(), system);
  }

  private static Bootstrap.Resolved resolved(LockFile.BaseLock lock) {
    return new Bootstrap.Resolved(lock.aptSources(), lock.pins());
  }

  private Digest key(Optional<Bootstrap.Resolved> pinned) {
    Bootstrap.Resolved known = pinned.orElse(new Bootstrap.Resolved(List.of(), List.of()));
    List<Digest> hashes = known.pins().stream().map(Pin::sha256).sorted().toList();
    return Cache.key("bootstrap", base.describe(), known.aptSources(), hashes);
  }

  private Image image(List<Part> parts) {
    return Image.of(
        RootfsSource.config(parts.stream().map(Part::diffId).toList()),
        parts.stream().map(Part::blob).toList(),
        store);
  }

  private ResolvedBase asBase(Bootstrapped made, List<Part> parts) {
    Image image = image(parts);
    return new ResolvedBase(
        image.config(),
        image.manifest().layers(),
        made.layer().content(),
        new LockFile.BaseLock(
            base.describe(), null, made.system(), made.aptSources(), made.pins()));
  }
}
