package dev.varve.builder.pipeline;

import dev.varve.format.oci.Digest;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The work that can start now on many machines, given what a shared cache holds. */
public final class Wave {

  /** One machine's work: {@code build --cell CELL --only LAYER}. */
  public record Job(String layer, String cell) {}

  private final Map<Digest, Job> jobs = new LinkedHashMap<>();

  /** Adds one cell's missing layers, but for those that an earlier cell has too. */
  public void add(String cell, BuildPlan plan) {
    plan.ready().forEach((key, unit) -> jobs.putIfAbsent(key, new Job(unit.name(), cell)));
  }

  public List<Job> jobs() {
    return List.copyOf(jobs.values());
  }
}
