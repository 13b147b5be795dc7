package dev.varve.build;

import dev.varve.layer.Part;
import dev.varve.plan.Graph;
import dev.varve.plan.Node;
import dev.varve.recipe.Recipe;
import dev.varve.rocm.KernelFiles;
import dev.varve.rocm.Targets;

/** An image file with everything settled that needs no step to run. */
record Project(Recipe recipe, Graph graph, BaseImage base, Pinning pinning) {
  /** The GPUs whose kernels ship; none means all. */
  Targets shippedTargets() {
    return recipe.targets().isEmpty() ? Targets.NONE : recipe.targets().plus(recipe.keepTargets());
  }

  /** Names a layer among those of other images. */
  String fullName(Node node) {
    return recipe.name() + " " + node.name();
  }

  boolean ships(Part part) {
    return part.slice().isEmpty()
        || shippedTargets().isEmpty()
        || KernelFiles.serves(part.slice(), shippedTargets());
  }
}
