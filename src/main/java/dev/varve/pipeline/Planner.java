package dev.varve.pipeline;

import dev.varve.assemble.Assembler;
import dev.varve.cache.Cache;
import dev.varve.cache.LayerResult;
import dev.varve.oci.Digest;
import dev.varve.plan.BuildUnit;
import dev.varve.plan.KeyDiff;
import dev.varve.plan.Machine;
import dev.varve.plan.Node;
import dev.varve.resolve.ResolvedImage;
import dev.varve.sandbox.Capacity;
import dev.varve.step.KeyHistory;
import dev.varve.step.LayerCache;
import dev.varve.step.Task;
import dev.varve.step.TaskFactory;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** {@code varve plan}: says what a build would do, from the caches alone. */
record Planner(
    ResolvedImage image,
    Options options,
    TaskFactory tasks,
    LayerCache layers,
    KeyHistory history,
    Assembler assembler) {
  /** The store's compressed copy of a layer is about two fifths of the engine's. */
  private static final double DISK_PER_BYTE = 1.4;

  BuildPlan plan(long diskFree) throws IOException {
    Machine machine = Capacity.here().machine(options.jobs());
    Map<String, LayerResult> done = new HashMap<>();
    List<BuildPlan.Entry> entries = new ArrayList<>();
    List<String> unsized = new ArrayList<>();
    long disk = 0;
    for (Node node : image.graph().nodes()) {
      BuildPlan.Entry entry = entry(node, machine, done);
      entries.add(entry);
      if (entry.status() != BuildPlan.Status.CACHED) {
        long stated = (long) (node.layer().resources().size() * DISK_PER_BYTE);
        Optional<KeyHistory.Last> last = history.last(node.name());
        disk += last.map(earlier -> earlier.size() + earlier.stored()).orElse(stated);
        if (last.isEmpty() && stated == 0) {
          unsized.add(node.name());
        }
      }
    }
    return new BuildPlan(
        image.recipe(),
        image.base().lock().source(),
        image.base().isKnown(),
        image.system(),
        entries,
        disk,
        diskFree,
        unsized,
        ready(entries, done));
  }

  private Map<Digest, BuildUnit> ready(List<BuildPlan.Entry> entries, Map<String, LayerResult> done)
      throws IOException {
    if (!image.base().isKnown()) {
      return Map.of(Cache.key("base", image.base().lock()), BuildUnit.BASE);
    }
    if (done.size() == entries.size()) {
      Optional<Digest> key = assembler.unfinished(done);
      return key.isPresent() ? Map.of(key.get(), BuildUnit.LINKER_CACHE) : Map.of();
    }
    Map<Digest, BuildUnit> ready = new LinkedHashMap<>();
    for (BuildPlan.Entry entry : entries) {
      if (entry.status() == BuildPlan.Status.BUILD && entry.key().isPresent()) {
        ready.putIfAbsent(entry.key().get(), new BuildUnit.RecipeLayer(entry.node().name()));
      }
    }
    return ready;
  }

  /** Adds the layer to {@code done} if it is cached. */
  private BuildPlan.Entry entry(Node node, Machine machine, Map<String, LayerResult> done)
      throws IOException {
    Task task = tasks.of(node, done);
    List<String> waitsFor = node.needs().stream().filter(need -> !done.containsKey(need)).toList();
    Optional<Digest> key = Optional.empty();
    BuildPlan.Status status = BuildPlan.Status.BUILD;
    String reason;
    if (options.noCache()) {
      reason = LayerCache.NOT_USED;
    } else if (!waitsFor.isEmpty()) {
      // A change of its own settles it, unless an older build with these very inputs is still kept.
      Optional<KeyHistory.Last> last =
          history.last(node.name()).filter(any -> image.base().isKnown());
      Optional<String> change = last.flatMap(was -> new KeyDiff(was.key(), task.key()).ownReason());
      status = change.isPresent() ? BuildPlan.Status.BUILD : BuildPlan.Status.DEPENDS;
      reason = change.orElse("depends on " + String.join(", ", waitsFor));
    } else if (!image.base().isKnown()) {
      reason = "the base is not in the cache";
    } else {
      key = Optional.of(task.key().digest());
      Optional<LayerResult> cached = layers.peek(task);
      cached.ifPresent(layer -> done.put(node.name(), layer));
      status = cached.isPresent() ? BuildPlan.Status.CACHED : BuildPlan.Status.BUILD;
      reason = cached.isPresent() ? cached.get().report().reason() : layers.whyMissing(task);
    }
    Machine.Jobs jobs =
        task.mayCompile() ? machine.alone(node.layer().resources()) : Machine.Jobs.SERIAL;
    return new BuildPlan.Entry(node, status, reason, jobs, task.environment(), key);
  }
}
