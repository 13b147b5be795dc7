package dev.varve.recipe.plan;

import dev.varve.recipe.Layer;
import java.util.Optional;

/**
 * The CPU cores and memory that parallel build steps share. A step keeps its job count to its end,
 * however soon its siblings finish, so each gets a job for every core and the kernel shares the
 * cores out. Memory is never overbooked: a step waits until there is room for its jobs.
 *
 * @param memory in bytes
 */
public record Machine(int cores, int physicalCores, long memory) {
  /**
   * One step's share.
   *
   * @param memory the bytes that it holds until it ends
   */
  public record Jobs(int compile, int link, long memory) {
    /** For a step that only runs a package manager. */
    public static final Jobs SERIAL = new Jobs(1, 1, 0);
  }

  /** How many steps to run at once. Two even on one core, since much of a step is waiting. */
  public int parallelSteps() {
    return Math.max(2, Math.min(4, cores));
  }

  /** The share of a step that runs alone. */
  public Jobs alone(Layer.Resources resources) {
    return within(resources, memory);
  }

  /** This machine with one step's part of the cores, where their sum must not be exceeded. */
  public Machine coresDividedBy(int steps) {
    return new Machine(Math.max(1, cores / steps), Math.max(1, physicalCores / steps), memory);
  }

  /**
   * The share of a step that is about to start, unless it must wait for memory.
   *
   * @param fewest the compile jobs that it would rather wait for than go without
   * @param starting the steps that have yet to take their memory, this one included
   * @param held the bytes that running steps hold
   */
  public Optional<Jobs> share(Layer.Resources resources, int fewest, int starting, long held) {
    long free = memory - held;
    long needed = Math.max(fewest * resources.compileMemory(), resources.linkMemory());
    if (held > 0 && free < needed) {
      return Optional.empty();
    }
    return Optional.of(within(resources, Math.min(free, Math.max(needed, free / starting))));
  }

  private Jobs within(Layer.Resources resources, long bytes) {
    int compile =
        fitting(
            resources.physicalCores() ? physicalCores : cores, bytes, resources.compileMemory());
    int link = fitting(compile, bytes, resources.linkMemory());
    return new Jobs(
        compile,
        link,
        Math.max(compile * resources.compileMemory(), link * resources.linkMemory()));
  }

  private static int fitting(int most, long memory, long perJob) {
    return (int) Math.max(1, Math.min(most, memory / Math.max(1, perJob)));
  }
}
