package dev.varve.pipeline;

import dev.varve.assemble.Assembler;
import dev.varve.cache.Cache;
import dev.varve.cache.LayerResult;
import dev.varve.oci.Digest;
import dev.varve.plan.Machine;
import dev.varve.plan.Node;
import dev.varve.recipe.Os;
import dev.varve.resolve.ResolvedBase;
import dev.varve.resolve.ResolvedImage;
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

/** Says what a build would do, from the caches alone. */
final class Planner {
  /** The store's compressed copy of a layer is about two fifths of the engine's. */
  private static final double DISK_PER_BYTE = 1.4;

  private final ResolvedImage project;
  private final boolean baseCached;
  private final Options options;
  private final TaskFactory tasks;
  private final LayerCache layers;
  private final KeyHistory history;
  private final Assembler assembler;
  private final Map<String, LayerResult> done = new HashMap<>();

  Planner(
      ResolvedImage project,
      boolean baseCached,
      Options options,
      TaskFactory tasks,
      LayerCache layers,
      KeyHistory history,
      Assembler assembler) {
    this.assembler = assembler;
    this.project = project;
    this.baseCached = baseCached;
    this.options = options;
    this.tasks = tasks;
    this.layers = layers;
    this.history = history;
  }

  BuildPlan forecast(Optional<Os> system, long diskFree) throws IOException {
    Machine machine = Machines.of(Optional.empty(), options.jobs());
    List<BuildPlan.Entry> entries = new ArrayList<>();
    List<String> unsized = new ArrayList<>();
    long disk = 0;
    for (Node node : project.graph().nodes()) {
      BuildPlan.Entry entry = entry(node, machine);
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
        project.recipe(),
        project.base().lock().source(),
        baseCached,
        system,
        entries,
        disk,
        diskFree,
        unsized,
        ready(entries));
  }

  private Map<Digest, String> ready(List<BuildPlan.Entry> entries) throws IOException {
    if (!baseCached) {
      return Map.of(Cache.key(ResolvedBase.NAME, project.base().lock()), ResolvedBase.NAME);
    }
    if (done.size() == entries.size()) {
      return assembler.unfinished(done).map(key -> Map.of(key, Wave.FINISHING)).orElse(Map.of());
    }
    Map<Digest, String> ready = new LinkedHashMap<>();
    entries.stream()
        .filter(entry -> entry.status() == BuildPlan.Status.BUILD)
        .forEach(
            entry -> entry.key().ifPresent(key -> ready.putIfAbsent(key, entry.node().name())));
    return ready;
  }

  private BuildPlan.Entry entry(Node node, Machine machine) throws IOException {
    Task task = tasks.of(project, node, done);
    List<String> waitsFor = node.needs().stream().filter(need -> !done.containsKey(need)).toList();
    Optional<Digest> key = Optional.empty();
    BuildPlan.Status status = BuildPlan.Status.BUILD;
    String reason;
    if (options.noCache()) {
      reason = LayerCache.NOT_USED;
    } else if (!waitsFor.isEmpty()) {
      // A change of its own settles it, unless an older build with these very inputs is still kept.
      Optional<String> change =
          baseCached
              ? history.last(node.name()).flatMap(last -> task.key().ownChangeSince(last.key()))
              : Optional.empty();
      status = change.isPresent() ? BuildPlan.Status.BUILD : BuildPlan.Status.DEPENDS;
      reason = change.orElse("depends on " + String.join(", ", waitsFor));
    } else if (!baseCached) {
      reason = "the base is not in the cache";
    } else {
      key = Optional.of(task.key().digest());
      Optional<LayerResult> cached = layers.peek(task);
      cached.ifPresent(layer -> done.put(node.name(), layer));
      status = cached.isPresent() ? BuildPlan.Status.CACHED : BuildPlan.Status.BUILD;
      reason = cached.isPresent() ? cached.get().report().reason() : layers.whyMissing(task);
    }
    Machine.Jobs jobs =
        node.work().steps().isEmpty()
            ? Machine.Jobs.SERIAL
            : machine.alone(node.layer().resources());
    return new BuildPlan.Entry(node, status, reason, jobs, task.environment(), key);
  }
}
