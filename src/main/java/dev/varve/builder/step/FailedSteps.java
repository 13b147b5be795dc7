package dev.varve.builder.step;

import dev.varve.Sizes;
import dev.varve.VarveException;
import dev.varve.builder.capture.SecretLeakException;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.recipe.Layer;
import dev.varve.recipe.plan.Machine;
import dev.varve.sandbox.Runner;
import dev.varve.sandbox.Sandbox;
import java.io.IOException;
import java.util.Optional;

/**
 * Explains a step's failure, and keeps a snapshot of its sandbox for {@code varve shell}.
 *
 * @param keep whether to make snapshots
 */
public record FailedSteps(ResolvedImage image, Runner runner, boolean keep) {
  /** The failure, with what only its sandbox can tell. */
  public VarveException diagnose(
      Task task, Machine.Jobs jobs, Sandbox sandbox, VarveException failure) throws IOException {
    if (failure instanceof SecretLeakException) {
      forget(task);
      return failure;
    }
    try {
      if (keep) {
        sandbox.snapshot(image.fullName(task.node()), task.key().digest());
      }
      if (image.stages().isPresent()) {
        return sandbox.outOfMemory()
            ? new VarveException(
                failure.getMessage()
                    + ", having run out of memory; give it fewer jobs, or pass --parallel 1",
                failure)
            : failure;
      }
      if (sandbox.outOfMemory()) {
        Layer.Resources resources = task.node().layer().resources();
        return new VarveException(
            "it ran out of memory with %d compile and %d link jobs. Raise 'memory: {compile: ..., link: ...}' on the layer (now %s and %s a job) so that fewer run at once, or pass --jobs"
                .formatted(
                    jobs.compile(),
                    jobs.link(),
                    Sizes.format(resources.compileMemory()),
                    Sizes.format(resources.linkMemory())),
            failure);
      }
    } catch (IOException | VarveException e) {
      failure.addSuppressed(e);
    }
    return failure;
  }

  /** The root file system that the last attempt at this very key left. */
  public Optional<String> snapshot(Task task) throws IOException {
    return runner.findSnapshot(image.fullName(task.node()), task.key().digest());
  }

  public void forget(Task task) throws IOException {
    runner.dropSnapshot(image.fullName(task.node()));
  }
}
