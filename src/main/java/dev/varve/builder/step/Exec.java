package dev.varve.builder.step;

import dev.varve.recipe.Layer;
import dev.varve.recipe.Pin;
import dev.varve.recipe.plan.Machine;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.plan.Revision;
import dev.varve.recipe.plan.Script;
import dev.varve.storage.cache.LayerRecord;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** A layer that a script makes, once its installers have run. */
record Exec(Node node) implements Operation {
  private static final Pattern QUERIES_RPM = Pattern.compile("\\b(auditwheel|dnf|rpm|yum) ");

  @Override
  public Set<Revision> revisions(boolean usesRpm) {
    Layer.SandboxOptions sandbox = node.layer().sandbox();
    Set<Revision> all = new Install(node).revisions(usesRpm);
    if (datesSources()) {
      all.add(Revision.SOURCE_TIMES);
    }
    if (!sandbox.caches().isEmpty()) {
      all.addAll(List.of(Revision.BUILD_TREES, Revision.FRESH_TREES));
    }
    if (!sandbox.secrets().isEmpty()) {
      all.addAll(List.of(Revision.SECRET_SEARCH, Revision.SECRET_FORMS));
    }

    if (sandbox.ccache()) {
      all.addAll(List.of(Revision.CCACHE, Revision.COMPILER_INPUTS));
      node.layer().hip().ifPresent(hip -> all.add(Revision.UNIT_IDS));
    }
    if (QUERIES_RPM.matcher(Script.of(node.layer()).steps()).find()) {
      all.add(Revision.RPM_QUERIES);
    }
    return all;
  }

  @Override
  public boolean mayCompile(Optional<List<Pin>> pins) {
    return true;
  }

  /** Only a script can run an installer that goes by time: pip, apt and dnf always overwrite. */
  @Override
  public boolean datesSources() {
    return !node.work().sources().isEmpty();
  }

  @Override
  public StepExecutor.Made<LayerRecord> run(Task task, Machine.Jobs jobs, StepExecutor steps)
      throws IOException {
    return steps.make(task, jobs, installed -> steps.runScript(task, jobs, installed));
  }
}
