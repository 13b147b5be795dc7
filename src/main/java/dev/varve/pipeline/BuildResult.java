package dev.varve.pipeline;

import dev.varve.check.Finding;
import dev.varve.oci.Image;
import dev.varve.progress.LayerReport;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * What a build did.
 *
 * @param image absent when only some layers were asked for
 * @param leftOut the uncompressed bytes of kernels for GPUs that the image does not target
 * @param unpinned what the lock file does not pin
 * @param findings those that the image file does not allow
 * @param refused whether they kept the image and the exports from their outputs
 */
public record BuildResult(
    Optional<Image> image,
    List<LayerReport> layers,
    long leftOut,
    List<String> unpinned,
    List<Path> exported,
    List<Finding> findings,
    boolean refused) {
  /** What the same build would do next. */
  public BuildResult repeated() {
    List<LayerReport> cached = layers.stream().map(LayerReport::repeated).toList();
    return new BuildResult(image, cached, leftOut, unpinned, exported, findings, refused);
  }
}
