package dev.varve.plan;

import dev.varve.recipe.Layer;
import java.util.Optional;

/**
 * The CPU cores and memory that parallel build steps share. Cores are split evenly between the
 * steps that want them, and may be overbooked when one arrives late. Memory never is: a step waits
 * until there is room for one job.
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
    return share(resources, 1, 1, 0).orElseThrow();
  }

  /**
   * The share of a step that is about to start, unless it must wait for memory.
   *
   * @param sharing the steps that will run together, this one and those running included
   * @param starting how many of them have yet to take their memory, this one included
   * @param held the bytes that running steps hold
   */
  public Optional<Jobs> share(Layer.Resources resources, int sharing, int starting, long held) {
    long free = memory - held;
    long leastNeeded = Math.max(resources.compileMemory(), resources.linkMemory());
    if (held > 0 && free < leastNeeded) {
      return Optional.empty();
    }
    int ownCores = Math.max(1, (resources.physicalCores() ? physicalCores : cores) / sharing);
    long ownMemory = free / starting;
    int compile = fitting(ownCores, ownMemory, resources.compileMemory());
    int link = fitting(compile, ownMemory, resources.linkMemory());
    return Optional.of(
        new Jobs(
            compile,
            link,
            Math.max(compile * resources.compileMemory(), link * resources.linkMemory())));
  }

  private static int fitting(int most, long memory, long perJob) {
    return (int) Math.max(1, Math.min(most, memory / Math.max(1, perJob)));
  }
}
