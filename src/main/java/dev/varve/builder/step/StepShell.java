package dev.varve.builder.step;

import dev.varve.recipe.Pin;
import dev.varve.recipe.Work;
import dev.varve.recipe.plan.Machine;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.Shell;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.progress.Event;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOFunction;

/** {@code varve shell}: opens a layer's sandbox for a person. */
public record StepShell(StepExecutor steps, LayerCache layers) {
  /**
   * What is done with a sandbox once it is ready; {@code when} tells its state, after the layer's
   * name.
   */
  public interface Visit {
    int in(Shell shell, String when) throws IOException;
  }

  /** Runs a shell, or {@code command}, on this process's terminal. */
  public int open(Task task, Machine machine, List<String> command) throws IOException {
    Visit visit =
        (shell, when) -> {
          String text =
              "this is %s %s; 'varve_layer' runs the script, and nothing done here is kept";
          steps.events().accept(new Event.Handover(text.formatted(task.name(), when)));
          BuildTrees.distrust(task, shell.sandbox());
          return shell.sandbox().attach(command(shell, command));
        };
    return visit(task, machine, visit);
  }

  /** What starts a shell, or {@code words}, among the sources. */
  public static Command command(Shell shell, List<String> words) {
    return StepScripts.asLayer(shell, "shell", words);
  }

  /**
   * Readies a layer's sandbox: as the last failed attempt left things, or else just before the
   * layer's script would run. A cached layer that installs packages is entered as it was built,
   * since that installs nothing again.
   */
  public int visit(Task task, Machine machine, Visit visit) throws IOException {
    Machine.Jobs jobs = machine.alone(task.node().layer().resources());
    Optional<LayerResult> cached = layers.peek(task);
    Optional<String> snapshot = cached.isEmpty() ? steps.failed().snapshot(task) : Optional.empty();
    if (snapshot.isPresent()) {
      try (Shell shell =
          steps.launcher().start(task, snapshot.get(), jobs, OutputStream.nullOutputStream())) {
        return visit.in(InputStager.withBuildVenv(task, shell), "as its failed step left it");
      }
    }
    Optional<Task> finished = cached.flatMap(layer -> above(task, layer));
    Task opened = finished.orElse(task);
    InputStager inputs = steps.inputs();
    IOFunction<StepExecutor.Started, Integer> enter =
        step -> {
          inputs.stage(opened, step.pins(), step.shell());
          return visit.in(
              inputs.install(opened, step.pins(), step.shell()),
              finished.isPresent() ? "as it was built" : "before its script");
        };
    return steps.inSandbox(opened, jobs, enter);
  }

  /** The task of staging a layer's inputs on top of it, unless that spares no install. */
  private static Optional<Task> above(Task task, LayerResult finished) {
    Work rest = task.node().work().withoutInstalls();
    Predicate<Pin> needed =
        pin ->
            switch (pin.kind()) {
              case DEB, RPM, CONDA, CONDA_CLIENT -> false;
              case KEY -> rest.packages().isPresent();
              default -> !pin.isPython() || rest.pip().isPresent();
            };
    List<Pin> pins = finished.record().pins().stream().filter(needed).toList();
    List<LayerResult> below = Stream.concat(task.below().stream(), Stream.of(finished)).toList();
    return rest.equals(task.node().work())
        ? Optional.empty()
        : Optional.of(task.with(task.node().layer().withWork(rest), Optional.of(pins), below));
  }
}
