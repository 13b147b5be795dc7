package dev.varve.builder.step;

import dev.varve.recipe.Pin;
import dev.varve.recipe.plan.Key;
import dev.varve.recipe.plan.Machine;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.plan.Revision;
import dev.varve.storage.cache.LayerRecord;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** What a node does to make its layer. The scheduler and the cache know no more of it than this. */
public interface Operation {
  /** That of an image file's layer. */
  static Operation of(Node node) {
    if (!node.work().actions().isEmpty()) {
      return new Exec(node);
    }
    return Copy.suffices(node) ? new Copy() : new Install(node);
  }

  /** Its version, for its key: the changes in Varve that could have changed this layer. */
  default Set<Revision> revisions(boolean usesRpm) {
    return Set.of();
  }

  /** The keys under which its layer is cached, given one of them. */
  default List<Key> aliases(Key key) {
    return List.of(key);
  }

  /**
   * Whether it may run a compiler, and so takes a share of the machine. {@code pins} are the
   * lock's.
   */
  default boolean mayCompile(Optional<List<Pin>> pins) {
    return false;
  }

  /** Whether its sources must look newer than the files that they may replace. */
  default boolean datesSources() {
    return false;
  }

  /** Whether it runs even if its layer is cached. */
  default boolean alwaysRuns() {
    return false;
  }

  /** Runs a shell, or {@code command}, where it would run, and returns the exit code. */
  default int shell(Task task, Machine machine, List<String> command, StepShell shell)
      throws IOException {
    return shell.open(task, machine, command);
  }

  default boolean needsRunner() {
    return true;
  }

  /** Whether nothing but the capture reads what it wrote. */
  default boolean onlyWrites() {
    return false;
  }

  StepExecutor.Made<LayerRecord> run(Task task, Machine.Jobs jobs, StepExecutor steps)
      throws IOException;
}
