package dev.varve.storage.progress;

import dev.varve.format.oci.Digest;
import java.time.Duration;
import java.util.Optional;

/**
 * What became of one layer in a build.
 *
 * @param size its uncompressed bytes
 * @param compiles how the compile caches did, if its step ran with them
 */
public record LayerReport(
    String name,
    boolean built,
    String reason,
    boolean shipped,
    Digest content,
    long size,
    Duration time,
    Optional<String> compiles) {
  /** The reason of a layer that the store holds. */
  public static final String UNCHANGED = "its inputs are unchanged";

  /** Of a layer or a job that has just run, with no compile cache. */
  public static LayerReport ran(
      String name, String reason, Digest content, long size, Duration time) {
    return new LayerReport(name, true, reason, false, content, size, time, Optional.empty());
  }

  /** What the next build says of this layer. */
  public LayerReport repeated() {
    return as(false, UNCHANGED, Duration.ZERO);
  }

  public LayerReport as(boolean ran, String why, Duration took) {
    return new LayerReport(name, ran, why, shipped, content, size, took, Optional.empty());
  }
}
