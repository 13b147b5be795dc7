package dev.varve.builder.step;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Pin;
import dev.varve.recipe.plan.Machine;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.plan.Revision;
import dev.varve.recipe.plan.Script;
import dev.varve.storage.cache.LayerRecord;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** A layer that a script makes, once its installers have run. */
record Exec(Node node) implements Operation {
  private static final Pattern QUERIES_RPM = Pattern.compile("\\b(auditwheel|dnf|rpm|yum) ");

  @Override
  public Set<Revision> revisions(boolean usesRpm) {
    Layer.SandboxOptions sandbox = node.layer().sandbox();
    Map<Revision, Boolean> own =
        Map.of(
            Revision.SOURCE_TIMES, datesSources(),
            Revision.BUILD_TREES, !sandbox.caches().isEmpty(),
            Revision.SECRET_SEARCH, !sandbox.secrets().isEmpty(),
            Revision.CCACHE, sandbox.ccache(),
            Revision.UNIT_IDS, sandbox.ccache() && node.layer().hip().isPresent(),
            Revision.RPM_QUERIES, QUERIES_RPM.matcher(Script.of(node.layer()).steps()).find());
    return Sets.union(
        new Install(node).revisions(usesRpm), Maps.filterValues(own, applies -> applies).keySet());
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
