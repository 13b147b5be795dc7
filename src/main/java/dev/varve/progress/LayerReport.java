package dev.varve.progress;

import dev.varve.oci.Digest;
import java.time.Duration;

/**
 * What became of one layer in a build.
 *
 * @param size its uncompressed bytes
 */
public record LayerReport(
    String name,
    boolean built,
    String reason,
    boolean shipped,
    Digest content,
    long size,
    Duration time) {
  /** The reason of a layer that the store holds. */
  public static final String UNCHANGED = "its inputs are unchanged";

  /** What the next build says of this layer. */
  public LayerReport repeated() {
    return new LayerReport(name, false, UNCHANGED, shipped, content, size, Duration.ZERO);
  }
}
