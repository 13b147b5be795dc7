package dev.varve.builder.step;

import dev.varve.VarveException;
import dev.varve.inspect.PackageSize;
import dev.varve.recipe.Pin;
import dev.varve.recipe.plan.Machine;
import dev.varve.sandbox.Diff;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.Shell;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.progress.Event;
import dev.varve.storage.progress.StepLog;
import dev.varve.storage.store.Store;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Runs one layer's step from start to end: {@link #run} reads as the list of what happens. */
public record StepExecutor(
    SandboxLauncher launcher,
    InputStager inputs,
    CacheMounts mounts,
    GpuParts gpuParts,
    LayerCapture capture,
    FailedSteps failed,
    Map<String, byte[]> secretValues,
    Store store,
    Consumer<Event> events) {
  /** What a step made, and how its compile caches did, if it has them. */
  public record Made<T>(T result, Optional<String> compiles) {}

  /** A step's sandbox that has been started, and has no inputs yet. */
  private record Started(Shell shell, List<Pin> pins, Secrets secrets, StepLog log) {}

  private interface Action<T> {
    T run(Started step) throws IOException;
  }

  /** Makes a layer. {@code staged} is called once the step has all its inputs. */
  public Made<LayerRecord> run(Task task, Machine.Jobs jobs, Runnable staged) throws IOException {
    try (Closeable unused = mounts.lock(task.node())) {
      return inSandbox(task, jobs, step -> make(task, jobs, staged, step));
    }
  }

  private Made<LayerRecord> make(Task task, Machine.Jobs jobs, Runnable staged, Started step)
      throws IOException {
    Sandbox sandbox = step.shell.sandbox();
    try {
      BuildTrees trees = inputs.stage(task, step.pins, step.shell);
      gpuParts.restore(task, sandbox);

      // The layer begins here: installed packages are in it, and staged files are not.
      Sandbox.Watch watch = capture.watch(task.node(), step.secrets, sandbox);
      staged.run();
      Shell installed = inputs.install(task, step.pins, step.shell);
      runScript(task, jobs, installed);
      Optional<String> compiles = countCompiles(task, sandbox);

      events.accept(new Event.Phase(task.name(), "capturing"));
      LayerRecord layer;
      try (Diff diff = watch.diff()) {

        layer =
            capture.store(task, isTopmost(task), step.pins, diff, step.secrets, sandbox, step.log);
      }
      runCheck(task, installed);
      trees.writeNotes();
      mounts.save(task.node(), sandbox);
      failed.forget(task);
      sandbox.closeInBackground();
      return new Made<>(layer.withWarnings(step.log.warnings()), compiles);
    } catch (VarveException e) {
      throw failed.diagnose(task, jobs, sandbox, e);
    }
  }

  private boolean isTopmost(Task task) {
    return launcher.image().graph().nodes().stream()
        .noneMatch(other -> other.sees().contains(task.name()));
  }

  private <T> T inSandbox(Task task, Machine.Jobs jobs, Action<T> action) throws IOException {
    Secrets secrets = new Secrets(task.node(), secretValues);
    String rootfs = launcher.loadRootfs(task);
    return StepLog.around(
        task.name(),
        secrets.values(),
        store,
        events,
        log -> {
          List<Pin> pins = pins(task, rootfs, log);
          try (Shell shell = launcher.start(task, rootfs, jobs, secrets, log)) {
            return action.run(new Started(shell, pins, secrets, log));
          }
        });
  }

  /**
   * Runs a layer's script for one GPU's code alone, and returns the bytes that this adds to the
   * cache.
   */
  public Made<Long> compileFor(String gpu, Task whole, Machine.Jobs jobs) throws IOException {
    // What it builds lacks the other GPUs' code, and must not be found by a later step.
    Task task = whole.withoutCaches();
    return inSandbox(
        task,
        jobs,
        step -> {
          Sandbox sandbox = step.shell.sandbox();
          CacheMounts.makeFolders(whole.node().cacheFolders(), sandbox);
          inputs.stage(task, step.pins, step.shell);
          tryScript(gpu, task, jobs, inputs.install(task, step.pins, step.shell));
          return new Made<>(gpuParts.save(task, gpu, sandbox), countCompiles(task, sandbox));
        });
  }

  /**
   * A script may check what it has built. If the fault is real, the layer's own step reports it.
   */
  private void tryScript(String gpu, Task task, Machine.Jobs jobs, Shell shell) throws IOException {
    try {
      runScript(task, jobs, shell.withEnv(Map.of(GpuParts.ONLY, gpu)));
    } catch (VarveException e) {
      events.accept(
          new Event.Warning(
              "%s with code for %s alone: %s; what it compiled is kept"
                  .formatted(task.name(), gpu, e.getMessage())));
    }
  }

  /** Resolves a layer's package names afresh, without making it. */
  public List<Pin> resolve(Task task) throws IOException {
    String rootfs = launcher.loadRootfs(task);
    return StepLog.around(task.name(), List.of(), store, events, log -> resolve(task, rootfs, log));
  }

  /**
   * Runs a shell, or {@code command}, on this process's terminal: as the last failed attempt left
   * things, or else just before the layer's script would run. A cached layer that installs packages
   * is entered as it was built, since that installs nothing again.
   */
  public int debug(Task task, Machine.Jobs jobs, Optional<LayerResult> cached, List<String> command)
      throws IOException {
    Optional<String> snapshot = cached.isEmpty() ? failed.snapshot(task) : Optional.empty();
    if (snapshot.isPresent()) {
      Secrets secrets = new Secrets(task.node(), secretValues);
      try (Shell shell =
          launcher.start(task, snapshot.get(), jobs, secrets, OutputStream.nullOutputStream())) {
        return attach(
            task, "as its failed step left it", InputStager.withBuildVenv(task, shell), command);
      }
    }
    Optional<Task> finished = cached.flatMap(task::above);
    Task opened = finished.orElse(task);
    String when = finished.isPresent() ? "as it was built" : "before its script";
    return inSandbox(
        opened,
        jobs,
        step -> {
          inputs.stage(opened, step.pins, step.shell);
          return attach(opened, when, inputs.install(opened, step.pins, step.shell), command);
        });
  }

  /** The lock's pins, or today's. */
  private List<Pin> pins(Task task, String rootfs, StepLog log) throws IOException {
    if (!task.node().resolvesNames()) {
      return List.of();
    }
    return task.pins().isPresent() ? task.pins().get() : resolve(task, rootfs, log);
  }

  private List<Pin> resolve(Task task, String rootfs, StepLog log) throws IOException {
    try (Shell shell = launcher.startResolver(task, rootfs, log)) {
      List<Pin> pins = new ArrayList<>();
      for (Pin pin : inputs.resolve(task, shell)) {
        boolean held = store.has(pin.blob());
        pins.add(held ? pin.withInstalled(PackageSize.installed(store.file(pin.blob()))) : pin);
      }
      shell.sandbox().closeInBackground();
      return pins;
    }
  }

  private void runScript(Task task, Machine.Jobs jobs, Shell shell) throws IOException {
    if (!task.node().work().steps().isEmpty()) {
      events.accept(
          new Event.Phase(
              task.name(),
              "running with " + jobs.compile() + (jobs.compile() == 1 ? " job" : " jobs")));
      StepScripts.run(StepScripts.LAYER, "its script", shell);
    }
  }

  private Optional<String> countCompiles(Task task, Sandbox sandbox) throws IOException {
    if (!task.node().layer().sandbox().ccache()) {
      return Optional.empty();
    }
    String counts = CompileCounts.describe(sandbox);
    events.accept(new Event.Notice("[" + task.name() + "] " + counts));
    return Optional.of(counts);
  }

  private void runCheck(Task task, Shell shell) throws IOException {
    if (task.node().work().check().isPresent()) {
      events.accept(new Event.Phase(task.name(), "checking"));
      StepScripts.run(StepScripts.CHECK, "its check", shell);
    }
  }

  private int attach(Task task, String when, Shell shell, List<String> command) throws IOException {
    events.accept(
        new Event.Handover(
            "this is %s %s; 'varve_layer' runs the script, and nothing done here is kept"
                .formatted(task.name(), when)));
    BuildTrees.distrust(task, shell.sandbox());
    return shell.sandbox().attach(StepScripts.asLayer(shell, "shell", command));
  }
}
