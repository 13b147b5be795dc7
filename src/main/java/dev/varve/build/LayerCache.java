package dev.varve.build;

import dev.varve.layer.Part;
import dev.varve.plan.Key;
import dev.varve.store.Store;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;

/** The cache as one image file's layers use it. */
final class LayerCache {
  static final String NOT_USED = "the cache is not used";

  private final Store store;
  private final Blobs blobs;
  private final Cache cache;
  private final History history;
  private final Supplies supplies;

  LayerCache(Store store, Blobs blobs, Cache cache, History history, Supplies supplies) {
    this.blobs = blobs;
    this.store = store;
    this.cache = cache;
    this.history = history;
    this.supplies = supplies;
  }

  /** Keeps other builds on this store from running the same step at the same time. */
  Closeable lock(Task task) throws IOException {
    return store.lock(task.key().digest());
  }

  /** Looks a layer up and leaves no trace, so that planning does not change what a build says. */
  Optional<Done> peek(Task task) throws IOException {
    return cache
        .lookUp(task.key().digest(), Built.class)
        .map(
            hit ->
                done(
                    task,
                    hit.value(),
                    false,
                    hit.local() ? "its inputs are unchanged" : "found in the registry cache",
                    Duration.ZERO));
  }

  Optional<Done> find(Task task) throws IOException {
    Optional<Done> found = peek(task);
    if (found.isPresent()) {
      used(task, found.get().built());
    }
    return found;
  }

  /**
   * Fetches the rest of a layer whose parts are all here, so that it stays cached without the
   * registry.
   */
  void complete(Done layer) throws IOException {
    for (Part part : layer.built().parts()) {
      if (!blobs.isLocal(part.blob())) {
        return;
      }
    }
    if (!layer.built().parts().isEmpty()) {
      blobs.fetch(layer.built().blobs());
    }
  }

  String whyMissing(Task task) throws IOException {
    Key key = task.key();
    if (cache.isBroken(key.digest())) {
      return "the registry cache has lost or damaged a blob of " + task.name();
    }
    // A fresh runner has no history to say that an earlier release built this very layer.
    Key unrevised = key.unrevised();
    if (history.last(task.name()).isEmpty()
        && !unrevised.equals(key)
        && cache.has(unrevised.digest())) {
      return key.changeSince(unrevised).orElseThrow();
    }
    return history.whyMissing(task);
  }

  Done save(Task task, Built built, String reason, Duration time) throws IOException {
    cache.save(task.key().digest(), built, built.blobs());
    if (task.pins().isEmpty() && !built.pins().isEmpty()) {
      // Locking what was just built then costs no rebuild.
      cache.save(task.unpinned().pinned(built.pins()).digest(), built, built.blobs());
    }
    used(task, built);
    return done(task, built, true, reason, time);
  }

  private void used(Task task, Built built) throws IOException {
    history.remember(task, built);
    supplies.share(built.pins(), task.node().work().sources());
  }

  private static Done done(Task task, Built built, boolean ran, String reason, Duration time) {
    return new Done(
        task.node(),
        task.key().digest(),
        built,
        new Result.Layer(
            task.name(), ran, reason, task.node().shipped(), built.content(), built.size(), time));
  }
}
