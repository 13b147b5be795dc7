package dev.varve.builder.instruction;

import dev.varve.InputException;
import dev.varve.builder.copy.Chown;
import dev.varve.builder.copy.Copier;
import dev.varve.builder.copy.LayerDraft;
import dev.varve.builder.copy.StageFiles;
import dev.varve.builder.step.Operation;
import dev.varve.builder.step.StepExecutor;
import dev.varve.builder.step.StepShell;
import dev.varve.builder.step.Task;
import dev.varve.format.tar.BodySpool;
import dev.varve.format.tar.Name;
import dev.varve.recipe.plan.Machine;
import dev.varve.recipe.stage.StageStep;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.progress.StepLog;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** {@code COPY}, {@code ADD} and {@code WORKDIR}, which run nothing. */
record FileOperation(
    StageStep step,
    StageFiles below,
    Map<String, LayerResult> done,
    boolean alwaysRuns,
    Origins origins,
    LayerMaker layers)
    implements Operation {
  @Override
  public boolean needsRunner() {
    return false;
  }

  @Override
  public int shell(Task task, Machine machine, List<String> command, StepShell shell) {
    throw new InputException(task.name() + " is no RUN, so it has no container to enter");
  }

  @Override
  public StepExecutor.Made<LayerRecord> run(Task task, Machine.Jobs jobs, StepExecutor steps)
      throws IOException {
    return new StepExecutor.Made<>(layers.logged(task, log -> write(task, log)), Optional.empty());
  }

  private LayerRecord write(Task task, StepLog log) throws IOException {
    // A layer that knows nothing of those below it still knows its place among them.
    long newest =
        below.newest() + (step.readsBelow() ? 0 : step.below().layers().size() * LayerTimes.APART);
    long time = LayerTimes.after(newest);
    long checkedOut = step.readsBelow() ? LayerTimes.ofCheckout(below) : time;
    LayerDraft draft = new LayerDraft(below.tree(), time);
    try (BodySpool spool = new BodySpool(layers.store().scratch())) {
      if (step instanceof StageStep.CopyLine copy) {
        Copier copier =
            new Copier(draft, spool, Chown.of(copy.chown(), below, log::warn), copy.chmod(), time);
        for (StageStep.Copied source : copy.sources()) {
          if (source.parents().equals(StageStep.Copied.NO_NAME)) {
            log.warn(
                "as in Docker, --parents copies nothing from a source that ends in '.'. Write '*' in its place");
          }
          copier.copy(
              source,
              origins.select(source, copy.excludes(), done),
              copy.destination(),
              checkedOut);
        }
      } else {
        StageStep.WorkdirLine workdir = (StageStep.WorkdirLine) step;
        Name folder = draft.resolve(Name.ROOT, Name.of(workdir.folder()));
        draft.makeFolders(
            folder,
            0755,
            draft.isFolder(folder) ? Optional.empty() : Chown.of(workdir.user(), below, log::warn));
      }
      return layers.store(
          task,
          draft.names(),
          draft.slicing(layers.store().scratch()),
          /* awaited= */ false,
          List.of(),
          log,
          (guard, writer) -> draft.into(guard.apply(writer)));
    }
  }
}
