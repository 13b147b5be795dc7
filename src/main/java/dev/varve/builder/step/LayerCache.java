package dev.varve.builder.step;

import dev.varve.format.layer.Part;
import dev.varve.input.source.DownloadCache;
import dev.varve.recipe.plan.Key;
import dev.varve.recipe.plan.KeyDiff;
import dev.varve.recipe.plan.Node;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.progress.LayerReport;
import dev.varve.storage.store.Store;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Looks up and saves the layers of one image file, by their tasks' keys. */
public record LayerCache(
    Store store, BlobFetcher blobs, Cache cache, KeyHistory history, DownloadCache downloads) {
  public static final String NOT_USED = "the cache is not used";

  /** Keeps other builds on this store from running the same step at the same time. */
  public Closeable lock(Task task) throws IOException {
    return store.lock(task.key().digest());
  }

  /** Looks a layer up and leaves no trace, so that planning does not change what a build says. */
  public Optional<LayerResult> peek(Task task) throws IOException {
    Optional<Cache.Hit<LayerRecord>> hit = Optional.empty();
    for (Key key : task.operation().aliases(task.key())) {
      hit = hit.isPresent() ? hit : cache.lookUp(key.digest(), LayerRecord.class);
    }
    boolean local = hit.filter(Cache.Hit::local).isPresent();
    String reason = local ? LayerReport.UNCHANGED : "found in the registry cache";
    return hit.map(
        found -> done(task, found.value(), Optional.empty(), false, reason, Duration.ZERO));
  }

  public Optional<LayerResult> find(Task task) throws IOException {
    Optional<LayerResult> found = peek(task);
    if (found.isPresent()) {
      used(task, found.get().record());
    }
    return found;
  }

  /** Fetches the rest of a layer whose parts are here, so that it needs no registry. */
  public void complete(LayerResult layer) throws IOException {
    for (Part part : layer.record().parts()) {
      if (!blobs.isLocal(part.blob())) {
        return;
      }
    }
    if (!layer.record().parts().isEmpty()) {
      blobs.fetch(layer.record().blobs());
    }
  }

  public String whyMissing(Task task) throws IOException {
    Key key = task.key();
    if (cache.isBroken(key.digest())) {
      return "the registry cache has lost or damaged a blob of " + task.name();
    }
    // A fresh runner has no history to say that an earlier release built this very layer.
    Key unrevised = key.unrevised();
    if (history.last(task.name()).isEmpty()
        && !unrevised.equals(key)
        && cache.has(unrevised.digest())) {
      return new KeyDiff(unrevised, key).reason().orElseThrow();
    }
    return history.whyMissing(task);
  }

  public LayerResult save(
      Task task, StepExecutor.Made<LayerRecord> made, String reason, Duration time)
      throws IOException {
    LayerRecord built = made.result();
    List<Key> keys = new ArrayList<>(task.operation().aliases(task.key()));
    if (task.pins().isEmpty() && !built.pins().isEmpty()) {
      // Locking what was just built then costs no rebuild.
      keys.addAll(task.operation().aliases(task.unpinned().pinned(built.pins())));
    }
    for (Key key : keys) {
      cache.save(key.digest(), built, built.blobs());
    }
    used(task, built);
    return done(task, built, made.compiles(), true, reason, time);
  }

  private void used(Task task, LayerRecord built) throws IOException {
    history.remember(task, built);
    downloads.share(built.pins(), task.node().work().sources());
  }

  private static LayerResult done(
      Task task,
      LayerRecord built,
      Optional<String> counts,
      boolean ran,
      String reason,
      Duration time) {
    Node node = task.node();
    LayerReport report =
        new LayerReport(
            node.name(), ran, reason, node.shipped(), built.content(), built.size(), time, counts);
    return new LayerResult(node, task.key().digest(), built, report);
  }
}
