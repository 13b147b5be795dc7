package dev.varve.builder.pipeline;

import static dev.varve.builder.pipeline.Options.Flag.NO_CACHE;

import com.google.common.collect.Lists;
import dev.varve.builder.assemble.Assembler;
import dev.varve.builder.step.GpuObjects;
import dev.varve.builder.step.KeyHistory;
import dev.varve.builder.step.LayerCache;
import dev.varve.builder.step.Task;
import dev.varve.builder.step.TaskFactory;
import dev.varve.format.oci.Digest;
import dev.varve.input.resolve.ResolvedBase;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.input.resolve.ResolvedStages;
import dev.varve.recipe.plan.BuildUnit;
import dev.varve.recipe.plan.KeyDiff;
import dev.varve.recipe.plan.Machine;
import dev.varve.recipe.plan.Node;
import dev.varve.sandbox.Capacity;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.store.Store;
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
    GpuObjects gpuObjects,
    KeyHistory history,
    Assembler assembler,
    BuildTests tests,
    Store store) {

  /** With {@code splitGpus}, the jobs of a layer's GPUs are ready before the layer is. */
  BuildPlan plan(long diskFree, boolean splitGpus) throws IOException {
    Machine machine = Capacity.here().machine(options.jobs());
    Map<String, LayerResult> done = new HashMap<>();
    List<BuildPlan.Entry> entries = new ArrayList<>();
    DiskEstimate disk = new DiskEstimate(store);
    for (ResolvedBase base : image.bases()) {
      disk.add(base.isKnown() ? List.of() : base.lock().pins());
    }
    for (Node node : image.graph().nodes()) {
      Task task = tasks.of(node, done);
      BuildPlan.Entry entry = entry(task, machine, done);
      entries.add(entry);
      if (entry.status() != BuildPlan.Status.CACHED) {
        disk.add(task, history.last(node.name()));
      }
    }
    return new BuildPlan(
        image.recipe(),
        image.base().lock().source(),
        image.base().isKnown(),
        image.system(),
        image.buildBase().map(build -> build.base().lock().source()),
        image.stages().map(ResolvedStages::compiled),
        entries,
        disk.bytes(),
        diskFree,
        disk.unsized(),
        wholeImage(done),
        ready(entries, done, splitGpus));
  }

  private Map<Digest, BuildUnit> ready(
      List<BuildPlan.Entry> entries, Map<String, LayerResult> done, boolean splitGpus)
      throws IOException {
    if (!image.isKnown()) {
      return Map.of(
          Cache.key(
              "base",
              image.stages().isPresent()
                  ? image.stages().get().images().keySet().toString()
                  : image.buildBase().isPresent()
                      ? Lists.transform(image.bases(), ResolvedBase::lock)
                      : image.base().lock()),
          BuildUnit.BASE);
    }
    if (done.size() == entries.size()) {
      Optional<Digest> untested = tests.missing(image.shipped(done));
      if (untested.isPresent()) {
        return Map.of(untested.get(), BuildUnit.TESTS);
      }
      Optional<Digest> key = assembler.unfinished(done);
      return key.isPresent() ? Map.of(key.get(), BuildUnit.LINKER_CACHE) : Map.of();
    }
    Map<Digest, BuildUnit> ready = new LinkedHashMap<>();
    for (BuildPlan.Entry entry : entries) {
      if (entry.status() == BuildPlan.Status.BUILD && entry.key().isPresent()) {
        Map<Digest, BuildUnit> first = splitGpus ? gpuJobs(tasks.of(entry.node(), done)) : Map.of();
        first.forEach(ready::putIfAbsent);
        if (first.isEmpty()) {
          ready.putIfAbsent(entry.key().get(), new BuildUnit.RecipeLayer(entry.node().name()));
        }
      }
    }
    return ready;
  }

  /** The disk that a machine with an empty store needs in order to hold all that is cached. */
  private long wholeImage(Map<String, LayerResult> done) {
    DiskEstimate disk = new DiskEstimate(store);
    disk.addCached(
        image.base(), done.values().stream().filter(layer -> layer.node().shipped()).toList());
    return disk.bytes();
  }

  private Map<Digest, BuildUnit> gpuJobs(Task task) throws IOException {
    Map<Digest, BuildUnit> missing = new LinkedHashMap<>();
    for (String gpu : GpuObjects.gpus(task.node())) {
      if (!gpuObjects.has(task, gpu)) {
        missing.put(GpuObjects.key(task, gpu), new BuildUnit.GpuJob(task.name(), gpu));
      }
    }
    return missing;
  }

  /** Adds the layer to {@code done} if it is cached. */
  private BuildPlan.Entry entry(Task task, Machine machine, Map<String, LayerResult> done)
      throws IOException {
    Node node = task.node();
    List<String> waitsFor = node.needs().stream().filter(need -> !done.containsKey(need)).toList();
    Optional<Digest> key = Optional.empty();
    BuildPlan.Status status = BuildPlan.Status.BUILD;
    String reason;
    if (options.has(NO_CACHE) || task.operation().alwaysRuns()) {
      reason = LayerCache.NOT_USED;
    } else if (!waitsFor.isEmpty()) {
      // A change of its own settles it, unless an older build with these very inputs is still kept.
      Optional<KeyHistory.Last> last =
          history.last(node.name()).filter(any -> task.base().isKnown());
      Optional<String> change = last.flatMap(was -> new KeyDiff(was.key(), task.key()).ownReason());
      status = change.isPresent() ? BuildPlan.Status.BUILD : BuildPlan.Status.DEPENDS;
      reason = change.orElse("depends on " + String.join(", ", waitsFor));
    } else if (!task.base().isKnown()) {
      reason =
          image.stages().isPresent()
              ? "an image or a download that it reads is not in the cache"
              : "the base is not in the cache";
    } else {
      key = Optional.of(task.key().digest());
      Optional<LayerResult> cached = layers.peek(task);
      cached.ifPresent(layer -> done.put(node.name(), layer));
      status = cached.isPresent() ? BuildPlan.Status.CACHED : BuildPlan.Status.BUILD;
      reason = cached.isPresent() ? cached.get().report().reason() : layers.whyMissing(task);
    }
    Machine.Jobs jobs =
        task.mayCompile() ? machine.alone(node.layer().resources()) : Machine.Jobs.SERIAL;
    DiskEstimate alone = new DiskEstimate(store);
    if (status == BuildPlan.Status.BUILD) {
      alone.addWithAllBelow(task.base(), task, history.last(node.name()));
    }
    return new BuildPlan.Entry(node, status, reason, jobs, alone.bytes(), task.environment(), key);
  }
}
