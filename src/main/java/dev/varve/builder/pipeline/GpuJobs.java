package dev.varve.builder.pipeline;

import com.google.common.base.Stopwatch;
import dev.varve.InputException;
import dev.varve.builder.step.GpuObjects;
import dev.varve.builder.step.StepExecutor;
import dev.varve.builder.step.Task;
import dev.varve.format.oci.Digest;
import dev.varve.recipe.plan.BuildUnit;
import dev.varve.recipe.plan.Graph;
import dev.varve.recipe.plan.Node;
import dev.varve.storage.progress.Event;
import dev.varve.storage.progress.LayerReport;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;

/** {@code build --only LAYER@GPU}: compiles one GPU's code of a layer into the cache. */
record GpuJobs(Graph graph, Scheduler scheduler, StepExecutor steps, Consumer<Event> events) {

  LayerReport run(BuildUnit.GpuJob job) throws IOException {
    Node node = graph.node(job.layer());
    List<String> gpus = GpuObjects.gpus(node);
    if (!gpus.contains(job.gpu())) {
      throw new InputException(
          gpus.isEmpty()
              ? job.layer()
                  + " has no job for each GPU: that takes 'hip', 'ccache' and several targets"
              : "%s has no job for '%s'; its GPUs are %s"
                  .formatted(job.layer(), job.gpu(), String.join(", ", gpus)));
    }
    Task task = scheduler.upTo(job.layer());
    String reason = "only the code for " + job.gpu();
    events.accept(new Event.Started(job.layer(), reason));
    Stopwatch time = Stopwatch.createStarted();
    StepExecutor.Made<Long> made =
        steps.compileFor(job.gpu(), task, scheduler.machine().alone(node.layer().resources()));
    long size = made.result();
    Digest key = GpuObjects.key(task, job.gpu());
    events.accept(
        new Event.Finished(LayerReport.ran(job.layer(), reason, key, size, time.elapsed())));
    return new LayerReport(
        job.name(), true, reason, false, key, size, time.elapsed(), made.compiles());
  }
}
