package dev.varve.build;

import dev.varve.oci.Digest;
import dev.varve.oci.Image;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * What a build did.
 *
 * @param image absent when only some layers were asked for
 * @param leftOut the uncompressed bytes of kernels for GPUs that the image does not target
 * @param unpinned what the lock file does not pin
 */
public record Result(
    Optional<Image> image,
    List<Layer> layers,
    long leftOut,
    List<String> unpinned,
    List<Path> exported) {

  /**
   * What became of one layer.
   *
   * @param size its uncompressed bytes
   */
  public record Layer(
      String name,
      boolean built,
      String reason,
      boolean shipped,
      Digest content,
      long size,
      Duration time) {}
}
