package dev.varve.pipeline;

import dev.varve.oci.Digest;
import dev.varve.rootfs.LinkerCache;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The work that can start now on as many machines as there are, given what a shared cache holds.
 */
public final class Wave {
  /**
   * What {@code --only} calls the work on the whole image that may need a container or downloads.
   */
  public static final String FINISHING = LinkerCache.NAME;

  /** One machine's work: {@code build --cell CELL --only LAYER}. */
  public record Job(String layer, String cell) {}

  private final Map<Digest, Job> jobs = new LinkedHashMap<>();

  /** Adds one cell's missing layers, but for those that an earlier cell has too. */
  public void add(String cell, BuildPlan forecast) {
    forecast.ready().forEach((key, layer) -> jobs.putIfAbsent(key, new Job(layer, cell)));
  }

  public List<Job> jobs() {
    return List.copyOf(jobs.values());
  }
}
