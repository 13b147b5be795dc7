package dev.varve.builder.instruction;

import dev.varve.Background;
import dev.varve.VarveException;
import dev.varve.builder.copy.Chown;
import dev.varve.builder.copy.LayerDraft;
import dev.varve.builder.copy.Selection;
import dev.varve.builder.copy.StageFiles;
import dev.varve.builder.rootfs.FileIndexes;
import dev.varve.builder.step.Operation;
import dev.varve.builder.step.StepExecutor;
import dev.varve.builder.step.StepShell;
import dev.varve.builder.step.Task;
import dev.varve.format.oci.Account;
import dev.varve.format.tar.Name;
import dev.varve.gpu.rocm.Targets;
import dev.varve.recipe.Pin;
import dev.varve.recipe.plan.Machine;
import dev.varve.recipe.stage.FileOrigin;
import dev.varve.recipe.stage.RunMount;
import dev.varve.recipe.stage.StageStep;
import dev.varve.sandbox.Diff;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.Terminals;
import dev.varve.sandbox.Toolbox;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.progress.CheckException;
import dev.varve.storage.progress.Event;
import dev.varve.storage.progress.StepLog;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/** {@code RUN}: {@link #make} reads as the list of what happens. */
record RunOperation(
    StageStep.RunLine line,
    StageFiles below,
    Map<String, LayerResult> done,
    boolean alwaysRuns,
    RunSandboxes sandboxes,
    LayerMaker layers)
    implements Operation {
  @Override
  public boolean mayCompile(Optional<List<Pin>> pins) {
    return true;
  }

  @Override
  public StepExecutor.Made<LayerRecord> run(Task task, Machine.Jobs jobs, StepExecutor steps)
      throws IOException {
    return layers.logged(
        task,
        log -> {
          if (line.network()) {
            sandboxes.network().requireOnline("a RUN that does not say --network=none");
          }
          try (RunSandbox running = new RunSandbox(line, task, below, sandboxes)) {
            boolean awaited = StageStep.anyRunsOn(task.name(), steps.later());
            return make(task, jobs, running, awaited, log);
          }
        });
  }

  private StepExecutor.Made<LayerRecord> make(
      Task task, Machine.Jobs jobs, RunSandbox running, boolean awaited, StepLog log)
      throws IOException {
    Future<Long> dated =
        Background.once(
            "listing",
            () -> {
              below.account("");
              return time();
            });
    String rootfs = load();
    long time = Background.await(dated);
    Diff diff;
    RunCompileCache ccache = new RunCompileCache(task.node(), below, line);
    try (Closeable unused = running.start(rootfs, done)) {
      Sandbox sandbox = running.sandbox();
      ccache.install(sandbox);
      Sandbox.Watch watch =
          sandbox.watch(
              Stream.concat(running.covered().stream(), ccache.folders().stream()).toList());
      makeWorkingFolder(running, time);
      int status =
          sandbox.exec(
              running.command(ccache.around(line.command()), ccache.variables(jobs)), log, log);
      if (status != 0) {
        purge(task, running);
        throw sandboxes
            .failed()
            .diagnose(task, jobs, sandbox, new VarveException("it ended with exit code " + status));
      }
      diff = watch.diff();
      running.noteWritten(diff.times());
    }
    Optional<String> compiles = ccache.counts(running.sandbox());
    LayerRecord layer = capture(task, diff, running, ccache, time, awaited, log);
    purge(task, running);
    sandboxes.caches().save(task.node(), running.sandbox());
    sandboxes.failed().forget(task);
    running.sandbox().closeInBackground();
    return new StepExecutor.Made<>(layer, compiles);
  }

  /** What the line writes is newer than all that it sees. */
  private long time() throws IOException {
    long newest = below.newest();
    for (RunMount mount : line.mounts()) {
      if (mount.from().orElse(null) instanceof FileOrigin.Rootfs) {
        Selection shown = sandboxes.origins().select(mount.shown().orElseThrow(), List.of(), done);
        newest = Math.max(newest, FileIndexes.newest(shown.entries()));
      }
    }
    return LayerTimes.after(newest);
  }

  private String load() throws IOException {
    if (below.base().layers().isEmpty()
        && below.layers().stream().allMatch(layer -> layer.record().parts().isEmpty())) {
      throw new CheckException("its stage has no file yet, and so no program to run");
    }
    return sandboxes.loader().load(below.base(), below.layers(), Targets.NONE);
  }

  /** An earlier line may have removed it, and a base need not have its own. */
  private void makeWorkingFolder(RunSandbox running, long time) throws IOException {
    LayerDraft draft = new LayerDraft(below.tree(), time);
    Name folder = draft.resolve(Name.ROOT, Name.of(line.folder()));
    if (!draft.isFolder(folder)
        && running.covered().stream().map(Name::of).noneMatch(folder::startsWith)) {
      Account user = below.account(line.user());
      draft.makeFolders(folder, 0755, Optional.of(new Chown(user.uid(), user.gid())));
      running.sandbox().copyIn("/", draft::into);
    }
  }

  private LayerRecord capture(
      Task task,
      Diff diff,
      RunSandbox running,
      RunCompileCache ccache,
      long time,
      boolean awaited,
      StepLog log)
      throws IOException {
    try (diff) {
      RunChanges changes =
          new RunChanges(diff, below.tree(), new LayerTimes(diff.times(), time), ccache);
      changes.times().mendRecords(running.sandbox());
      LayerRecord layer =
          layers.store(
              task,
              diff.changes().keySet(),
              changes.slicing(layers.store().scratch()),
              awaited,
              running.secretsGiven(),
              log,
              changes::write);
      changes.offerToRunner();
      return layer;
    }
  }

  private void purge(Task task, RunSandbox running) throws IOException {
    if (!running.secretsGiven().isEmpty()) {
      Toolbox.remove(running.sandbox(), running.tmpfsOnDisk());
      sandboxes
          .caches()
          .purge(
              task.node(),
              running.sandbox(),
              text -> layers.events().accept(new Event.Warning(task.name() + ": " + text)));
    }
  }

  @Override
  public int shell(Task task, Machine machine, List<String> command, StepShell shell)
      throws IOException {
    Optional<String> failed = sandboxes.failed().snapshot(task);
    boolean hasBash = below.tree().entry(below.tree().resolve(Name.of("bin/bash"))).isPresent();
    try (RunSandbox running = new RunSandbox(line, task, below, sandboxes);
        Closeable unused = running.start(failed.isPresent() ? failed.get() : load(), done)) {
      String when = failed.isPresent() ? "as its failed command left it" : "before its command";
      layers
          .events()
          .accept(
              new Event.Handover(
                  "this is %s %s, and nothing done here is kept, but in cache mounts"
                      .formatted(task.name(), when)));
      List<String> program =
          command.isEmpty() ? List.of(hasBash ? "/bin/bash" : "/bin/sh") : command;
      return running
          .sandbox()
          .attach(
              running.command(program, Terminals.isInput() ? Map.of("TERM", "xterm") : Map.of()));
    }
  }
}
