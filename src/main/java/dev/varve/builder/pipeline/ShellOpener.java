package dev.varve.builder.pipeline;

import dev.varve.builder.step.LayerCache;
import dev.varve.builder.step.StepExecutor;
import dev.varve.builder.step.Task;
import dev.varve.builder.step.TaskFactory;
import dev.varve.recipe.plan.Graph;
import dev.varve.recipe.plan.Machine;
import dev.varve.recipe.plan.Node;
import java.io.IOException;
import java.util.List;

/**
 * {@code varve shell}: builds what lies below a layer, and opens that layer's sandbox for a person.
 */
record ShellOpener(
    Graph graph, Scheduler scheduler, TaskFactory tasks, LayerCache layers, StepExecutor steps) {
  int open(String layer, List<String> command) throws IOException {
    Node node = graph.node(layer);
    Task task = tasks.of(node, scheduler.run(graph.before(node), below -> {}));
    Machine.Jobs jobs = scheduler.machine().alone(node.layer().resources());
    return steps.debug(task, jobs, layers.peek(task), command);
  }
}
