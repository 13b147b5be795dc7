package dev.varve.build;

import static java.util.Objects.requireNonNull;

import dev.varve.layer.Part;
import dev.varve.plan.Environment;
import dev.varve.plan.Graph;
import dev.varve.plan.Node;
import dev.varve.recipe.Recipe;
import dev.varve.rocm.GfxOverride;
import dev.varve.rocm.KernelFiles;
import dev.varve.rocm.Targets;
import java.util.List;
import java.util.Map;

/** An image file with everything settled that needs no step to run. */
record Project(Recipe recipe, Graph graph, BaseImage base, Pinning pinning) {
  /** The GPUs whose kernels ship; none means all. */
  Targets shippedTargets() {
    return recipe.targets().isEmpty() ? Targets.NONE : recipe.targets().plus(keptTargets());
  }

  /** The GPUs whose kernels a layer's step sees; none means all. */
  Targets visibleTargets(Node node) {
    return node.layer().hip().map(hip -> hip.targets().plus(keptTargets())).orElse(Targets.NONE);
  }

  /** The GPUs whose kernels will be loaded where the image runs. */
  Targets effectiveTargets() {
    return GfxOverride.effective(recipe.targets(), environment());
  }

  /** The finished image's variables. */
  Map<String, String> environment() {
    return Environment.ofImage(base.config().environment(), graph, recipe);
  }

  private Targets keptTargets() {
    return recipe.keepTargets().plus(GfxOverride.all(environment()));
  }

  /** Names a layer among those of other images. */
  String fullName(Node node) {
    return recipe.name() + " " + node.name();
  }

  /** Those of the finished layers that the image holds, lowest first. */
  List<Done> shipped(Map<String, Done> done) {
    return graph.shipped().stream().map(node -> requireNonNull(done.get(node.name()))).toList();
  }

  boolean ships(Part part) {
    return part.slice().isEmpty() || KernelFiles.serves(part.slice(), shippedTargets());
  }
}
