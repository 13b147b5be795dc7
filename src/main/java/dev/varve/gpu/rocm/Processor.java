package dev.varve.gpu.rocm;

import dev.varve.Varve;
import java.util.List;
import java.util.Optional;

/** An AMD GPU architecture, as a row of {@code processors.txt} describes it. */
record Processor(String name, String kind, String generic, boolean official) {
  static final List<Processor> KNOWN =
      Varve.table(Processor.class, "processors.txt").stream()
          .map(
              row ->
                  new Processor(row.get(0), row.get(1), row.get(2), row.get(3).equals("official")))
          .toList();

  static Optional<Processor> named(String name) {
    return KNOWN.stream().filter(known -> known.name.equals(name)).findFirst();
  }
}
