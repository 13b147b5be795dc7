package dev.varve.builder.step;

import com.google.common.base.Stopwatch;
import dev.varve.builder.rootfs.StrayWhiteouts;
import dev.varve.format.layer.Part;
import dev.varve.input.source.DownloadCache;
import dev.varve.recipe.Pin;
import dev.varve.recipe.plan.Key;
import dev.varve.recipe.plan.KeyDiff;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.plan.Revision;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.cache.Packager;
import dev.varve.storage.progress.LayerReport;
import dev.varve.storage.store.Store;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Looks up and saves the layers of one image file, by their tasks' keys. */
public record LayerCache(
    Store store,
    BlobFetcher blobs,
    Cache cache,
    KeyHistory history,
    EarlierLayers earlier,
    StrayWhiteouts whiteouts,
    DownloadCache downloads,
    Packager packager) {
  public static final String NOT_USED = "the cache is not used";

  /** Keeps other builds on this store from running the same step at the same time. */
  public Closeable lock(Task task) throws IOException {
    return store.lock(task.key().digest());
  }

  /** Looks a layer up and leaves no trace, so that planning does not change what a build says. */
  public Optional<LayerResult> peek(Task task) throws IOException {
    Optional<Cache.Hit<LayerRecord>> hit = lookUp(task);
    Optional<Revision> change = outdating(task, hit);
    if (change.isPresent()) {
      hit = cache.lookUp(revised(task.key(), change.get()).digest(), LayerRecord.class);
    }
    boolean local = hit.filter(Cache.Hit::local).isPresent();
    String reason = local ? LayerReport.UNCHANGED : "found in the registry cache";
    return hit.isEmpty()
        ? Optional.empty()
        : Optional.of(
            done(task, hit.get().value(), Optional.empty(), false, reason, Duration.ZERO));
  }

  private Optional<Cache.Hit<LayerRecord>> lookUp(Task task) throws IOException {
    Optional<Cache.Hit<LayerRecord>> hit = Optional.empty();
    for (Key key : task.operation().aliases(task.key())) {
      hit = hit.isPresent() ? hit : cache.lookUp(key.digest(), LayerRecord.class);
    }
    Key wheels = task.pins().map(task.ifOnlyWheels()::pinned).orElse(task.ifOnlyWheels());
    return hit.isPresent() || wheels.equals(task.key())
        ? hit
        : cache
            .lookUp(wheels.digest(), LayerRecord.class)
            .filter(found -> hasOnlyWheels(found.value()));
  }

  private static boolean hasOnlyWheels(LayerRecord layer) {
    return layer.pins().stream().noneMatch(Pin::isBuiltByPip);
  }

  private Optional<Revision> outdating(Task task, Optional<Cache.Hit<LayerRecord>> hit)
      throws IOException {
    return hit.isPresent() ? earlier.outdating(task, hit.get().value()) : Optional.empty();
  }

  /**
   * Where the successor of an outdated record is kept too, since a registry's tags may be
   * immutable.
   */
  private static Key revised(Key key, Revision change) {
    return key.with(Map.of(change.input(), "2"));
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
    Optional<Revision> change = outdating(task, lookUp(task));
    if (change.isPresent()) {
      return change.get().reason();
    }
    // A fresh runner has no history to say that an earlier release built this very layer.
    for (Revision first :
        history.last(task.name()).isEmpty() ? Revision.AFTER_EACH_RELEASE : List.<Revision>of()) {
      Key released = key.before(first);
      if (!released.equals(key) && cache.has(released.digest())) {
        return new KeyDiff(released, key).reason().orElseThrow();
      }
    }
    return history.whyMissing(task);
  }

  /** A layer that is not saved yet, for the steps above it, if saving must first compress it. */
  public Optional<LayerResult> draft(Task task, LayerRecord built) throws IOException {
    return packager.partBlobs().arePlain(built.parts())
        ? Optional.of(done(task, built, Optional.empty(), true, "", Duration.ZERO))
        : Optional.empty();
  }

  /**
   * Compresses what is left to compress, and saves the layer. {@code clock} began with its step.
   */
  public LayerResult save(
      Task task, StepExecutor.Made<LayerRecord> made, String reason, Stopwatch clock)
      throws IOException {
    LayerRecord built = packager.compressed(made.result());
    Set<Key> keys = new LinkedHashSet<>();
    for (Key unpinned :
        hasOnlyWheels(built)
            ? List.of(task.unpinned(), task.ifOnlyWheels())
            : List.of(task.unpinned())) {
      keys.addAll(task.operation().aliases(task.pins().map(unpinned::pinned).orElse(unpinned)));
      // Locking what was just built then costs no rebuild.
      keys.addAll(task.operation().aliases(unpinned.pinned(built.pins())));
    }
    Stream.of(Revision.values())
        .filter(change -> change.reason().equals(reason))
        .forEach(change -> keys.add(revised(task.key(), change)));
    for (Key key : keys) {
      cache.save(key.digest(), built, built.blobs());
    }
    used(task, built);
    return done(task, built, made.compiles(), true, reason, clock.elapsed());
  }

  private void used(Task task, LayerRecord built) throws IOException {
    history.remember(task, built);
    downloads.share(built.pins(), task.node().work().sources());
  }

  private LayerResult done(
      Task task,
      LayerRecord cached,
      Optional<String> counts,
      boolean ran,
      String reason,
      Duration time)
      throws IOException {
    LayerRecord built = whiteouts.removedFrom(cached, task.base(), task.below(), task.buildOnly());
    Node node = task.node();
    LayerReport report =
        new LayerReport(
            node.name(), ran, reason, node.shipped(), built.content(), built.size(), time, counts);
    return new LayerResult(node, task.key().digest(), built, report);
  }
}
