package dev.varve.builder.instruction;

import com.google.common.collect.Streams;
import com.google.common.graph.Traverser;
import dev.varve.InputException;
import dev.varve.builder.copy.StageFiles;
import dev.varve.builder.step.Operation;
import dev.varve.builder.step.Task;
import dev.varve.builder.step.TaskFactory;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.format.url.Url;
import dev.varve.gpu.rocm.Targets;
import dev.varve.input.resolve.ResolvedBase;
import dev.varve.recipe.plan.Key;
import dev.varve.recipe.plan.KeyInput;
import dev.varve.recipe.plan.KeyInput.Kind;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.stage.FileOrigin;
import dev.varve.recipe.stage.RunMount;
import dev.varve.recipe.stage.StageStep;
import dev.varve.storage.cache.LayerResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.commons.io.function.IOSupplier;

/** Computes the cache key of each layer of a Dockerfile. */
public record InstructionTasks(
    Origins origins, Set<String> uncached, LayerMaker layers, RunSandboxes sandboxes)
    implements TaskFactory {
  /** Raise it when the same instruction gives other files. */
  private static final int VERSION = 2;

  private static final Pattern CONFIDENTIAL =
      Pattern.compile("(?i).*(auth|credential|key|pass|secret|token).*");

  /** What an instruction takes from an origin. */
  private record Read(StageStep.Copied source, List<String> excludes) {}

  @Override
  public void snapshot(List<Node> nodes) throws IOException {
    for (Node node : nodes) {
      located(node, () -> contextFiles(StageStep.of(node)));
    }
    origins.saveHashes();
  }

  @Override
  public Task of(Node node, Map<String, LayerResult> done) throws IOException {
    return located(node, () -> task(node, Map.copyOf(done)));
  }

  /** A copy needs the listings of what lies below it, and the {@code RUN} after it the files. */
  @Override
  public void prepareAbove(Task missing, List<Node> waiting) throws IOException {
    if (StageStep.anyRunsOn(missing.name(), waiting)
        && !missing.operation().needsRunner()
        && !missing.base().layers().isEmpty()) {
      sandboxes.loader().load(missing.base(), missing.below(), Targets.NONE);
    }
  }

  private static <T> T located(Node node, IOSupplier<T> work) throws IOException {
    try {
      return work.get();
    } catch (InputException e) {
      throw node.layer().position().error(String.valueOf(e.getMessage()));
    }
  }

  private Task task(Node node, Map<String, LayerResult> done) throws IOException {
    StageStep step = StageStep.of(node);
    StageFiles below =
        origins.stage(step.readsBelow() ? step.below() : FileOrigin.Rootfs.SCRATCH, done);
    List<Key.Need> needs =
        new ArrayList<>(List.of(new Key.Need("the base", below.base().content())));
    below
        .layers()
        .forEach(layer -> needs.add(new Key.Need(layer.name(), layer.record().content())));
    boolean known = step.origins().stream().allMatch(origins::knows);
    for (Read read :
        known && done.keySet().containsAll(node.needs()) ? reads(step) : List.<Read>of()) {
      FileOrigin origin = read.source.from();
      if (!(origin instanceof FileOrigin.Folder)) {
        String what =
            (origin instanceof FileOrigin.Rootfs ? read.source.path() + " of " : "")
                + origin.describe();
        needs.add(new Key.Need(what, origins.identity(read.source, read.excludes, done)));
      }
    }
    Map<KeyInput, String> inputs = contextFiles(step);
    inputs.put(Kind.INSTRUCTION.alone(), Integer.toString(VERSION));
    boolean always = isUncached(node);
    for (LayerResult earlier :
        sharingACache(node, node.layer().sandbox().caches().keySet(), done)) {
      needs.add(new Key.Need("what " + earlier.name() + " left in a cache mount", earlier.key()));
      always |= isUncached(earlier.node());
    }
    Operation operation;
    if (step instanceof StageStep.RunLine run) {
      addRun(run, node, inputs);
      operation = new RunOperation(run, below, done, always, sandboxes, layers);
    } else {
      inputs.put(Kind.COPYING.alone(), Digest.of(Json.bytes(copying(step))).toString());
      operation = new FileOperation(step, below, done, always, origins, layers);
    }
    Key key = Key.of(inputs, needs);
    ResolvedBase base = known ? below.base() : ResolvedBase.unknown(below.base().lock());
    SortedMap<String, String> env =
        new TreeMap<>(step instanceof StageStep.RunLine run ? run.env() : Map.of());
    return new Task(
        node,
        operation,
        base,
        Optional.empty(),
        key,
        key,
        Optional.empty(),
        below.layers(),
        env,
        Map.of(),
        List.of());
  }

  private boolean isUncached(Node node) {
    return uncached.stream().anyMatch(StageStep.of(node).below().name()::equalsIgnoreCase);
  }

  /**
   * The lines that one waits for, and that can hand it files through a cache mount. No layer shows
   * those.
   */
  static List<LayerResult> sharingACache(
      Node node, Set<String> volumes, Map<String, LayerResult> done) {
    Traverser<String> waiting =
        Traverser.forGraph(
            name -> done.containsKey(name) ? done.get(name).node().needs() : List.of());
    return Streams.stream(waiting.breadthFirst(node.needs()))
        .map(done::get)
        .filter(Objects::nonNull)
        .filter(
            earlier ->
                !Collections.disjoint(volumes, earlier.node().layer().sandbox().caches().keySet()))
        .toList();
  }

  private static List<Read> reads(StageStep step) {
    if (step instanceof StageStep.CopyLine copy) {
      return copy.sources().stream().map(source -> new Read(source, copy.excludes())).toList();
    }
    List<RunMount> mounts = step instanceof StageStep.RunLine run ? run.mounts() : List.of();
    return mounts.stream()
        .flatMap(mount -> mount.shown().stream())
        .map(source -> new Read(source, List.of()))
        .toList();
  }

  /** Each file is an input of its own, so that a miss names it. */
  private Map<KeyInput, String> contextFiles(StageStep step) throws IOException {
    Map<KeyInput, String> inputs = new HashMap<>();
    List<Read> reads = reads(step);
    for (int i = 0; i < reads.size(); i++) {
      Read read = reads.get(i);
      if (read.source.from() instanceof FileOrigin.Folder) {
        for (Map.Entry<String, String> file :
            origins.select(read.source, read.excludes, Map.of()).identity().entrySet()) {
          inputs.merge(Kind.SOURCE.of(file.getKey()), i + " " + file.getValue(), String::concat);
        }
      }
    }
    return inputs;
  }

  private static void addRun(StageStep.RunLine run, Node node, Map<KeyInput, String> inputs) {
    inputs.put(Kind.COMMAND.alone(), Digest.of(Json.bytes(run.command())).toString());
    // A key is noted in the store, and a miss shows its values.
    run.env()
        .forEach(
            (name, value) ->
                inputs.put(
                    Kind.VARIABLE.of(name),
                    CONFIDENTIAL.matcher(name).matches() || !Url.findAll(value).isEmpty()
                        ? Digest.of(value).toString()
                        : value));
    inputs.put(Kind.USER.alone(), run.user());
    inputs.put(Kind.WORKDIR.alone(), run.folder());
    inputs.put(Kind.NETWORK.alone(), run.network() ? "open" : "none");
    for (RunMount mount : run.mounts()) {
      List<Object> how =
          List.of(
              run.mounts().indexOf(mount),
              mount.type(),
              mount.type() == RunMount.Type.CACHE ? "" : mount.id(),
              mount.source(),
              mount.variable(),
              mount.uid(),
              mount.gid(),
              mount.mode());
      inputs.merge(
          Kind.MOUNT.of(mount.target()), Digest.of(Json.bytes(how)).toString(), String::concat);
    }
    if (node.layer().sandbox().ccache()) {
      inputs.put(Kind.COMPILE_CACHE.alone(), "on");
    }
  }

  private static List<Object> copying(StageStep step) {
    if (step instanceof StageStep.CopyLine copy) {
      List<?> sources =
          copy.sources().stream()
              .map(
                  source ->
                      List.of(
                          source.from() instanceof FileOrigin.Folder,
                          source.path(),
                          source.parents(),
                          source.unpack()))
              .toList();
      return List.of(
          sources,
          copy.destination(),
          copy.chown(),
          copy.chmod().text(),
          copy.excludes(),
          copy.link() ? copy.below().layers().size() : -1);
    }
    StageStep.WorkdirLine workdir = (StageStep.WorkdirLine) step;
    return List.of(workdir.folder(), workdir.user());
  }
}
