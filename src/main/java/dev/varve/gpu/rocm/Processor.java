package dev.varve.gpu.rocm;

import dev.varve.Varve;
import java.util.List;
import java.util.Optional;

/** An AMD GPU architecture, as a row of {@code processors.txt} describes it. */
record Processor(String name, String kind, String generic, boolean official) {
  static final List<Processor> KNOWN =
      Varve.resource(Processor.class, "processors.txt")
          .lines()
          .filter(line -> !line.startsWith("#"))
          .map(line -> line.split(" +", -1))
          .map(row -> new Processor(row[0], row[1], row[2], row[3].equals("official")))
          .toList();

  static Optional<Processor> named(String name) {
    return KNOWN.stream().filter(known -> known.name.equals(name)).findFirst();
  }
}
