package dev.varve.builder.step;

import dev.varve.format.layer.FolderLinks;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Pin;
import dev.varve.recipe.Pip;
import dev.varve.recipe.plan.Key;
import dev.varve.recipe.plan.Machine;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.plan.Revision;
import dev.varve.recipe.plan.Script;
import dev.varve.storage.cache.LayerRecord;
import java.io.IOException;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A layer that its installers make, with no script. */
record Install(Node node) implements Operation {
  @Override
  public Set<Revision> revisions(boolean usesRpm) {
    Set<Revision> all = EnumSet.noneOf(Revision.class);
    for (Packages packages : node.work().packages().stream().toList()) {
      if (usesRpm) {
        all.add(Revision.RPM_QUERIES);
      }
      if (packages.repositories().stream().anyMatch(Packages.Repository::isPinnedByHost)) {
        all.add(Revision.APT_PRIORITIES);
      }
    }
    for (Pip pip : node.work().pip().stream().toList()) {
      all.add(Revision.PIP_ORDER);
      // Only a file of requirements or an address can replace an installed package of its version.
      if (!pip.requirements().isEmpty()
          || pip.packages().stream().anyMatch(name -> name.contains("/"))) {
        all.add(Revision.PIP_PARITY);
      }
    }
    if (node.layer().output().exclude().stream().anyMatch(FolderLinks::mayCross)) {
      all.add(Revision.EXCLUDE_LINKS);
    }
    return all;
  }

  /**
   * A parameter may only name what a runtime image installs. So a layer that has such a list, and
   * nothing to read its parameters, is also kept under a key without them.
   */
  @Override
  public List<Key> aliases(Key key) {
    boolean unread =
        node.work().pip().isEmpty()
            && node.work().packages().flatMap(Packages::runtime).isPresent()
            && !Script.of(node.layer()).check().contains("PARAM_");
    return Stream.of(key, unread ? key.withoutParameters() : key).distinct().toList();
  }

  /** pip does, for what is not a wheel. */
  @Override
  public boolean mayCompile(Optional<List<Pin>> pins) {

    return node.work().pip().isPresent()
        && (pins.isEmpty() || pins.get().stream().anyMatch(Pin::isBuiltByPip));
  }

  @Override
  public boolean onlyWrites() {
    return node.work().check().isEmpty()
        && node.layer().output().export().isEmpty()
        && node.layer().hip().isEmpty()
        && node.layer().sandbox().secrets().isEmpty()
        && node.packages().isPresent();
  }

  @Override
  public StepExecutor.Made<LayerRecord> run(Task task, Machine.Jobs jobs, StepExecutor steps)
      throws IOException {
    return steps.make(task, jobs, installed -> {});
  }
}
