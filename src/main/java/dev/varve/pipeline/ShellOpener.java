package dev.varve.pipeline;

import dev.varve.plan.Machine;
import dev.varve.progress.Event;
import dev.varve.progress.StepLog;
import dev.varve.recipe.Pin;
import dev.varve.resolve.ResolvedImage;
import dev.varve.sandbox.docker.Engine;
import dev.varve.step.BuildTrees;
import dev.varve.step.InputStager;
import dev.varve.step.Secrets;
import dev.varve.step.Task;
import dev.varve.step.Workbench;
import dev.varve.step.Workshop;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** Opens a layer's container for a person. */
final class ShellOpener {
  private final Services services;
  private final Options options;
  private final Workshop workshop;

  private final ResolvedImage project;

  ShellOpener(Services services, Options options, ResolvedImage project, Workshop workshop) {
    this.project = project;
    this.services = services;
    this.options = options;
    this.workshop = workshop;
  }

  /**
   * Runs a shell, or {@code command}, as the last failed attempt left things, or else just before
   * the layer's script would run.
   */
  int open(Task task, boolean mayHaveFailed, List<String> command) throws IOException {
    Engine engine = services.engines().get();
    Machine.Jobs jobs =
        Machines.of(Optional.of(engine), options.jobs()).alone(task.node().layer().resources());
    Secrets secrets = new Secrets(task.node(), options.secrets());
    Optional<String> failed =
        mayHaveFailed
            ? engine.snapshots().find(project.fullName(task.node()), task.key().digest())
            : Optional.empty();
    if (failed.isPresent()) {
      try (Workbench bench = workshop.open(task, failed.get(), jobs, secrets)) {
        InputStager.useBuildVenv(task, bench);
        return attach(task, "as its failed step left it", bench, command);
      }
    }
    String image = workshop.image(task);
    return StepLog.around(
        task.name(),
        secrets.values(),
        services.store(),
        services.events(),
        log -> {
          List<Pin> pins = workshop.pins(task, image, log);
          try (Workbench bench = workshop.open(task, image, jobs, secrets)) {
            workshop.deliver(task, pins, bench, log);
            workshop.install(task, pins, bench, log);
            return attach(task, "before its script", bench, command);
          }
        });
  }

  private int attach(Task task, String when, Workbench bench, List<String> command)
      throws IOException {
    services
        .events()
        .accept(
            new Event.Handover(
                "this is "
                    + task.name()
                    + " "
                    + when
                    + "; 'varve_layer' runs the script, and nothing done here is kept"));
    BuildTrees.distrust(task, bench);
    return bench.attach(command);
  }
}
