package dev.varve.pipeline;

import com.sun.management.OperatingSystemMXBean;
import dev.varve.plan.Machine;
import dev.varve.sandbox.Capacity;
import dev.varve.sandbox.docker.Engine;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalInt;

/** Measures the machine that steps will share. */
public final class Machines {
  private static final Path SMT = Path.of("/sys/devices/system/cpu/smt/active");

  private Machines() {}

  /**
   * The engine's machine, or this one if there is no engine to ask. An engine reports its host's
   * size even from inside a limited container, so a local one is held to what the JVM is allowed.
   */
  public static Machine of(Optional<Engine> engine, OptionalInt jobs) throws IOException {
    int cores = Integer.MAX_VALUE;
    long memory = Long.MAX_VALUE;
    boolean twoThreadsPerCore = true;
    if (engine.isEmpty() || engine.get().isLocal()) {
      cores = Runtime.getRuntime().availableProcessors();
      memory =
          ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
      twoThreadsPerCore = Files.isReadable(SMT) && Files.readString(SMT).startsWith("1");
    }
    if (engine.isPresent()) {
      Capacity capacity = engine.get().capacity();
      cores = Math.min(cores, capacity.cores());
      memory = Math.min(memory, capacity.memory());
    }
    return new Machine(
        jobs.orElse(cores),
        jobs.orElse(twoThreadsPerCore ? Math.max(1, cores / 2) : cores),
        memory);
  }
}
