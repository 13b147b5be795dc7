package dev.varve.build;

import dev.varve.oci.Digest;
import dev.varve.plan.Machine;
import dev.varve.plan.Node;
import dev.varve.recipe.Os;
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

  private final Project project;
  private final boolean baseCached;
  private final Options options;
  private final Tasks tasks;
  private final LayerCache layers;
  private final History history;
  private final Assembler assembler;
  private final Map<String, Done> done = new HashMap<>();

  Planner(
      Project project,
      boolean baseCached,
      Options options,
      Tasks tasks,
      LayerCache layers,
      History history,
      Assembler assembler) {
    this.assembler = assembler;
    this.project = project;
    this.baseCached = baseCached;
    this.options = options;
    this.tasks = tasks;
    this.layers = layers;
    this.history = history;
  }

  Forecast forecast(Optional<Os> system, long diskFree) throws IOException {
    Machine machine = Machines.of(Optional.empty(), options.jobs());
    List<Forecast.Entry> entries = new ArrayList<>();
    List<String> unsized = new ArrayList<>();
    long disk = 0;
    for (Node node : project.graph().nodes()) {
      Forecast.Entry entry = entry(node, machine);
      entries.add(entry);
      if (entry.status() != Forecast.Status.CACHED) {
        long stated = (long) (node.layer().appetite().size() * DISK_PER_BYTE);
        Optional<History.Last> last = history.last(node.name());
        disk += last.map(earlier -> earlier.size() + earlier.stored()).orElse(stated);
        if (last.isEmpty() && stated == 0) {
          unsized.add(node.name());
        }
      }
    }
    return new Forecast(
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

  private Map<Digest, String> ready(List<Forecast.Entry> entries) throws IOException {
    if (!baseCached) {
      return Map.of(Cache.key(BaseImage.NAME, project.base().lock()), BaseImage.NAME);
    }
    if (done.size() == entries.size()) {
      return assembler.unfinished(done).map(key -> Map.of(key, Wave.FINISHING)).orElse(Map.of());
    }
    Map<Digest, String> ready = new LinkedHashMap<>();
    entries.stream()
        .filter(entry -> entry.status() == Forecast.Status.BUILD)
        .forEach(
            entry -> entry.key().ifPresent(key -> ready.putIfAbsent(key, entry.node().name())));
    return ready;
  }

  private Forecast.Entry entry(Node node, Machine machine) throws IOException {
    Task task = tasks.of(project, node, done);
    List<String> waitsFor = node.needs().stream().filter(need -> !done.containsKey(need)).toList();
    Optional<Digest> key = Optional.empty();
    Forecast.Status status = Forecast.Status.BUILD;
    String reason;
    if (options.noCache()) {
      reason = LayerCache.NOT_USED;
    } else if (!waitsFor.isEmpty()) {
      // A change of its own settles it, unless an older build with these very inputs is still kept.
      Optional<String> change =
          baseCached
              ? history.last(node.name()).flatMap(last -> task.key().ownChangeSince(last.key()))
              : Optional.empty();
      status = change.isPresent() ? Forecast.Status.BUILD : Forecast.Status.DEPENDS;
      reason = change.orElse("depends on " + String.join(", ", waitsFor));
    } else if (!baseCached) {
      reason = "the base is not in the cache";
    } else {
      key = Optional.of(task.key().digest());
      Optional<Done> cached = layers.peek(task);
      cached.ifPresent(layer -> done.put(node.name(), layer));
      status = cached.isPresent() ? Forecast.Status.CACHED : Forecast.Status.BUILD;
      reason = cached.isPresent() ? cached.get().report().reason() : layers.whyMissing(task);
    }
    Machine.Jobs jobs =
        node.work().steps().isEmpty()
            ? Machine.Jobs.SERIAL
            : machine.alone(node.layer().appetite());
    return new Forecast.Entry(node, status, reason, jobs, task.environment(), key);
  }
}
