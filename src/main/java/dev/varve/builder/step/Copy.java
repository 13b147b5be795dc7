package dev.varve.builder.step;

import dev.varve.recipe.Layer;
import dev.varve.recipe.plan.Machine;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.plan.Script;
import dev.varve.storage.cache.LayerRecord;
import java.io.IOException;
import java.util.Optional;

/**
 * A layer that runs no program, and so needs no sandbox. It has settings, and perhaps {@code
 * files}.
 */
record Copy() implements Operation {
  static boolean suffices(Node node) {
    Layer layer = node.layer();
    return !node.resolvesNames()
        && Script.of(layer).whole().isEmpty()
        && layer.work().packages().isEmpty()
        && layer.hip().isEmpty()
        && layer.sandbox().equals(Layer.SandboxOptions.CLOSED)
        && layer.output().export().isEmpty()
        && layer.output().keepsAll();
  }

  @Override
  public boolean needsRunner() {
    return false;
  }

  @Override
  public StepExecutor.Made<LayerRecord> run(Task task, Machine.Jobs jobs, StepExecutor steps)
      throws IOException {
    return new StepExecutor.Made<>(
        task.node().work().files().isEmpty()
            ? steps.capture().packager().write(sink -> {})
            : steps.copy(task),
        Optional.empty());
  }
}
