package dev.varve.rocm;

import java.util.List;

/** A list of GPU targets. */
public record Targets(List<String> names) {
  public static final Targets NONE = new Targets(List.of());
}
