package dev.varve.recipe.stage;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Multiset;
import dev.varve.gpu.rocm.Targets;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Position;
import dev.varve.recipe.Settings;
import dev.varve.recipe.Work;
import dev.varve.recipe.plan.Graph;
import dev.varve.recipe.plan.Node;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Collects the layers of a Dockerfile's stages, and wires them into a graph. */
final class StageLayers {
  private final Map<String, Layer> layers = new LinkedHashMap<>();
  private final Multiset<String> counts = HashMultiset.create();
  private final boolean ccache;

  StageLayers(boolean ccache) {
    this.ccache = ccache;
  }

  /**
   * Lays a step on a stage, and returns the name of its layer: the stage's, and the step's number
   * in it.
   */
  String add(StageStep step, Position position, StageState stage) {
    String name = stage.label + "/" + (counts.add(stage.label, 1) + 1);
    Set<String> needs = new LinkedHashSet<>(step.readsBelow() ? top(step.below()) : List.of());
    Iterables.filter(step.origins(), FileOrigin.Rootfs.class)
        .forEach(read -> needs.addAll(top(read)));
    Work work = Work.only(Optional.empty(), List.of(step));
    layers.put(
        name,
        new Layer(
            name,
            position,
            Map.of(),
            new Layer.Needs(Optional.of(List.copyOf(needs)), List.of(), Optional.empty()),
            Optional.empty(),
            work,
            step instanceof StageStep.RunLine run ? sandbox(run) : Layer.SandboxOptions.CLOSED,
            Layer.Output.ALL,
            Layer.Resources.DEFAULT,
            Settings.NONE));
    List<String> stack = Stream.concat(stage.files.layers().stream(), Stream.of(name)).toList();
    stage.files = new FileOrigin.Rootfs(stage.label, stage.files.image(), stack);
    return name;
  }

  /** The highest layers, down to the first that waits for all below it. */
  private List<String> top(FileOrigin.Rootfs files) {
    List<String> stack = files.layers();
    int first = stack.size() - 1;
    while (first > 0 && !step(requireNonNull(layers.get(stack.get(first)))).readsBelow()) {
      first--;
    }
    return stack.subList(Math.max(first, 0), stack.size());
  }

  private static StageStep step(Layer layer) {
    return (StageStep) layer.work().actions().get(0);
  }

  private Layer.SandboxOptions sandbox(StageStep.RunLine run) {
    Map<String, String> caches = new TreeMap<>();
    List<String> secrets = new ArrayList<>();
    for (RunMount mount : run.mounts()) {
      if (mount.type() == RunMount.Type.CACHE) {
        caches.putIfAbsent(mount.volume(), mount.target());
      } else if (mount.type() == RunMount.Type.SECRET && mount.required()) {
        secrets.add(mount.id());
      }
    }
    return new Layer.SandboxOptions(
        run.network(), List.of(), Targets.NONE, secrets, caches, ccache);
  }

  /**
   * {@code labels} are those of the stages, in the file's order, in which each follows what it
   * reads.
   */
  Graph graph(FileOrigin.Rootfs image, List<String> labels) {
    return Graph.ofNodes(
        layers.values().stream()
            .sorted(Comparator.comparingInt(layer -> labels.indexOf(step(layer).below().name())))
            .map(
                layer ->
                    new Node(
                        layer,
                        image.layers().contains(layer.name()),
                        layer.needs().layers().orElseThrow(),
                        step(layer).below().layers(),
                        List.of()))
            .toList());
  }
}
