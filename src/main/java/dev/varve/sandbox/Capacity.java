package dev.varve.sandbox;

import com.sun.management.OperatingSystemMXBean;
import dev.varve.recipe.plan.Machine;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalInt;

/**
 * The size of a runner's machine.
 *
 * @param memory in bytes
 * @param local whether it is this machine
 */
public record Capacity(int cores, long memory, boolean local) {
  private static final Path SMT = Path.of("/sys/devices/system/cpu/smt/active");

  /** What this process is allowed of this machine. */
  public static Capacity here() {
    return new Capacity(
        Runtime.getRuntime().availableProcessors(),
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize(),
        true);
  }

  /** What steps have to share; {@code jobs} overrides the number of cores. */
  public Machine machine(OptionalInt jobs) throws IOException {
    boolean twoThreadsPerCore =
        !local || (Files.isReadable(SMT) && Files.readString(SMT).startsWith("1"));
    int physical = twoThreadsPerCore ? Math.max(1, cores / 2) : cores;
    return new Machine(jobs.orElse(cores), jobs.orElse(physical), memory);
  }
}
