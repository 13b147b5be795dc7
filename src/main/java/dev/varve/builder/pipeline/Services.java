package dev.varve.builder.pipeline;

import dev.varve.builder.repack.Repacker;
import dev.varve.format.layer.Packing;
import dev.varve.input.image.ImageSources;
import dev.varve.input.image.PushProgress;
import dev.varve.sandbox.Runner;
import dev.varve.sandbox.docker.Engines;
import dev.varve.storage.cache.BadBlobs;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.CacheOptions;
import dev.varve.storage.cache.Packager;
import dev.varve.storage.cache.RegistryCache;
import dev.varve.storage.net.Network;
import dev.varve.storage.progress.Event;
import dev.varve.storage.registry.Pusher;
import dev.varve.storage.registry.Registries;
import dev.varve.storage.store.Store;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * What a command has opened. It is for the wiring alone: every other class is given just what it
 * uses.
 *
 * @param engines serves only bases and outputs that name an engine, since steps run on {@code
 *     runner}
 */
public record Services(
    Store store,
    Network network,
    Registries registries,
    Engines engines,
    Runner runner,
    Consumer<Event> events) {
  /** What moves blobs and records, on threads that closing it stops. */
  public record Transfers(BlobFetcher blobs, Pusher pusher, Cache cache) implements AutoCloseable {
    @Override
    public void close() {
      cache.close();
      pusher.close();
      blobs.close();
    }
  }

  public ImageSources images() {
    return new ImageSources(store, registries, engines, network.offline());
  }

  public Repacker repacker(Packing packing, Transfers via) {
    return new Repacker(new Packager(packing, store, via.blobs(), via.cache()), events);
  }

  /** With no registry cache. */
  public Transfers transfers() {
    return transfers(new BadBlobs(), Optional.empty());
  }

  Transfers transfers(BadBlobs bad, Optional<CacheOptions> options) {
    BlobFetcher blobs = new BlobFetcher(store, registries, bad, events);
    Pusher pusher = new Pusher(registries, new PushProgress(events));
    Optional<RegistryCache> shared =
        options.map(given -> new RegistryCache(given, registries, pusher, blobs, store, events));
    return new Transfers(blobs, pusher, new Cache(store, blobs, shared));
  }
}
