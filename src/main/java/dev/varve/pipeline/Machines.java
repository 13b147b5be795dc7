package dev.varve.pipeline;

import dev.varve.plan.Machine;
import dev.varve.sandbox.Capacity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalInt;

/** Measures the machine that steps will share. */
public final class Machines {
  private static final Path SMT = Path.of("/sys/devices/system/cpu/smt/active");

  private Machines() {}

  /** {@code jobs} overrides the number of cores. */
  static Machine of(Capacity capacity, OptionalInt jobs) throws IOException {
    boolean twoThreadsPerCore =
        !capacity.local() || (Files.isReadable(SMT) && Files.readString(SMT).startsWith("1"));
    int physical = twoThreadsPerCore ? Math.max(1, capacity.cores() / 2) : capacity.cores();
    return new Machine(jobs.orElse(capacity.cores()), jobs.orElse(physical), capacity.memory());
  }
}
