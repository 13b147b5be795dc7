package dev.varve.builder.step;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toCollection;

import com.google.common.base.Splitter;
import com.google.common.collect.Sets;
import dev.varve.VarveException;
import dev.varve.builder.capture.Secrets;
import dev.varve.format.tar.BodySpool;
import dev.varve.format.tar.Name;
import dev.varve.input.packages.PipInstaller;
import dev.varve.inspect.PackageSize;
import dev.varve.recipe.Pin;
import dev.varve.recipe.Pip;
import dev.varve.recipe.plan.Machine;
import dev.varve.recipe.plan.Node;
import dev.varve.sandbox.Change;
import dev.varve.sandbox.Diff;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.Shell;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.progress.CheckException;
import dev.varve.storage.progress.Event;
import dev.varve.storage.progress.StepLog;
import dev.varve.storage.store.Store;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IOFunction;

/**
 * Runs one layer's step from start to end: {@link #make} reads as the list of what happens.
 *
 * @param later the layers whose steps could start before this one is compressed
 */
public record StepExecutor(
    SandboxLauncher launcher,
    InputStager inputs,
    CacheMounts mounts,
    GpuObjects gpuObjects,
    LayerCapture capture,
    FailedSteps failed,
    Secrets secrets,
    Store store,
    Consumer<Event> events,
    List<Node> later) {
  /** What a step made, and how its compile caches did, if it has them. */
  public record Made<T>(T result, Optional<String> compiles) {}

  /** A step's sandbox that has been started, and has no inputs yet. */
  record Started(Shell shell, List<Pin> pins, StepLog log) {}

  public StepExecutor before(List<Node> nodes) {
    return new StepExecutor(
        launcher, inputs, mounts, gpuObjects, capture, failed, secrets, store, events, nodes);
  }

  /** Makes a layer in a sandbox. {@code work} runs once its packages are installed. */
  Made<LayerRecord> make(Task task, Machine.Jobs jobs, IOConsumer<Shell> work) throws IOException {
    try (Closeable unused = mounts.lock(task.node())) {
      return inSandbox(task, jobs, step -> make(task, jobs, work, step));
    }
  }

  private Made<LayerRecord> make(Task task, Machine.Jobs jobs, IOConsumer<Shell> work, Started step)
      throws IOException {
    Sandbox sandbox = step.shell.sandbox();
    try {
      BuildTrees trees = inputs.stage(task, step.pins, step.shell);
      gpuObjects.restore(task, sandbox);

      // The layer begins here: installed packages are in it, and staged files are not.
      Sandbox.Watch watch = capture.watch(task.node(), sandbox);

      Shell installed = inputs.install(task, step.pins, step.shell);
      // What a package manager leaves is dropped, and what a script writes is not.
      boolean script = !task.node().work().actions().isEmpty();
      Optional<Sandbox.Watch> afterPackages =
          script && task.node().packages().isPresent()
              ? Optional.of(capture.watch(task.node(), sandbox))
              : Optional.empty();
      work.accept(installed);
      trees.finish();
      Optional<String> compiles = countCompiles(task, sandbox);
      events.accept(new Event.Phase(task.name(), "capturing"));
      LayerRecord layer;
      try (Diff late = afterPackages.isPresent() ? afterPackages.get().diff() : null;
          Diff diff = watch.diff()) {
        Map<Name, Change> byScript =
            late != null ? late.changes() : script ? diff.changes() : Map.of();
        layer = capture.store(task, place(task), step.pins, diff, byScript, sandbox, step.log);
      }
      if (task.node().work().check().isPresent()) {
        events.accept(new Event.Phase(task.name(), "checking"));
        StepScripts.run(StepScripts.CHECK, "its check", installed);
        trees.finish();
      }
      mounts.save(task.node(), sandbox);
      purge(task, sandbox);
      failed.forget(task);
      sandbox.closeInBackground();
      return new Made<>(layer.withWarnings(step.log.warnings()), compiles);
    } catch (VarveException e) {
      VarveException explained = failed.diagnose(task, jobs, sandbox, e);
      try {
        purge(task, sandbox);
      } catch (IOException | VarveException another) {
        explained.addSuppressed(another);
      }
      throw explained;
    }
  }

  /** Makes a layer that only copies files. */
  LayerRecord copy(Task task) throws IOException {
    IOFunction<StepLog, LayerRecord> copy =
        log -> {
          try (BodySpool spool = new BodySpool(store.scratch())) {
            return capture.store(inputs.copies(task, List.of(), spool));
          }
        };
    return StepLog.around(task.name(), secrets.given().values(), store, events, copy);
  }

  private void purge(Task task, Sandbox sandbox) throws IOException {
    if (task.knowsSecrets()) {
      mounts.purge(
          task.node(),
          sandbox,
          text -> events.accept(new Event.Warning(task.name() + ": " + text)));
    }
  }

  private LayerCapture.Place place(Task task) {
    Predicate<Node> isAbove = other -> other.sees().contains(task.name());
    if (later.stream().anyMatch(isAbove)) {
      return LayerCapture.Place.AWAITED;
    }
    return launcher.image().graph().nodes().stream().anyMatch(isAbove)
        ? LayerCapture.Place.COVERED
        : LayerCapture.Place.TOPMOST;
  }

  <T> T inSandbox(Task task, Machine.Jobs jobs, IOFunction<Started, T> action) throws IOException {
    secrets.require(task.node());
    String rootfs = launcher.loadRootfs(task);
    IOFunction<StepLog, T> logged =
        log -> {
          List<Pin> pins = pins(task, rootfs, log);
          try (Shell shell = launcher.start(task, rootfs, jobs, log)) {
            return action.apply(new Started(shell, pins, log));
          }
        };
    return StepLog.around(task.name(), secrets.given().values(), store, events, logged);
  }

  /** Runs a layer's script for one GPU's code, and returns the bytes that it caches. */
  public Made<Long> compileFor(String gpu, Task whole, Machine.Jobs jobs) throws IOException {
    // What it builds lacks the other GPUs' code, and must not be found by a later step.
    Task task = whole.with(whole.node().layer().withoutCaches(), whole.pins(), whole.below());
    IOFunction<Started, Made<Long>> compile =
        step -> {
          Sandbox sandbox = step.shell.sandbox();
          CacheMounts.makeFolders(whole.node().cacheFolders(), sandbox);
          inputs.stage(task, step.pins, step.shell);
          tryScript(gpu, task, jobs, inputs.install(task, step.pins, step.shell));
          step.log.warnings().forEach(text -> events.accept(new Event.Warning(text)));
          return new Made<>(gpuObjects.save(task, gpu, sandbox), countCompiles(task, sandbox));
        };
    return inSandbox(task, jobs, compile);
  }

  /** A script may check what it built. A real fault shows in the layer's own step. */
  private void tryScript(String gpu, Task task, Machine.Jobs jobs, Shell shell) throws IOException {
    try {
      runScript(task, jobs, shell.withEnv(Map.of(GpuObjects.ONLY, gpu)));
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

  void runScript(Task task, Machine.Jobs jobs, Shell shell) throws IOException {
    events.accept(
        new Event.Phase(
            task.name(),
            "running with " + jobs.compile() + (jobs.compile() == 1 ? " job" : " jobs")));
    Set<String> before = buildVenvFiles(task, shell);
    StepScripts.run(StepScripts.LAYER, "its script", shell);
    Set<String> lost = Sets.difference(buildVenvFiles(task, shell), before);
    if (!lost.isEmpty()) {
      throw new CheckException(
          "it installed %s into the environment of its build-only packages, which does not ship. Install with the image's own interpreter, as in /usr/bin/python3 -m pip, or give the build that interpreter or a prefix"
              .formatted(lost.iterator().next()));
    }
  }

  /**
   * While that environment is first on the path, a project takes its place for that of the image's
   * Python.
   */
  private static Set<String> buildVenvFiles(Task task, Shell shell) throws IOException {
    if (!task.node().shipped() || task.node().work().pip().filter(Pip::buildOnly).isEmpty()) {
      return Set.of();
    }
    String all =
        new String(
            shell.sandbox().output(StepScripts.helper("list", PipInstaller.BUILD_VENV)), UTF_8);
    return Splitter.on('\0')
        .splitToStream(all)
        .filter(path -> !path.contains("__pycache__"))
        .collect(toCollection(TreeSet::new));
  }

  private Optional<String> countCompiles(Task task, Sandbox sandbox) throws IOException {
    if (!task.node().layer().sandbox().ccache()) {
      return Optional.empty();
    }
    String counts = CompileCounts.describe(sandbox);
    events.accept(new Event.Compiled(task.name(), counts));
    return Optional.of(counts);
  }
}
