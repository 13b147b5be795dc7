package dev.varve.gpu.rocm;

import dev.varve.Varve;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** An AMD GPU architecture, as a row of {@code processors.txt} describes it. */
record Processor(String name, String kind, String generic, String support) {
  static final List<Processor> KNOWN =
      Varve.table(Processor.class, "processors.txt").stream()
          .map(row -> new Processor(row.get(0), row.get(1), row.get(2), row.get(3)))
          .toList();

  boolean official() {
    return support.equals("official");
  }

  /** Whether a family's name, such as gfx11, two free digits and dgpu, takes this one in. */
  boolean isIn(String prefix, int wildcards, String wanted) {
    String device = Target.parse(name).device();
    return device.startsWith(prefix)
        && device.length() == prefix.length() + wildcards
        && (wanted.equals("all") ? !kind.equals("-") : wanted.equals(kind))
        && (wildcards == 1 || !support.equals("later"));
  }

  static Stream<Processor> servedBy(String generic) {
    return KNOWN.stream().filter(known -> known.generic.equals(generic));
  }

  static Optional<Processor> named(String name) {
    return KNOWN.stream().filter(known -> known.name.equals(name)).findFirst();
  }
}
