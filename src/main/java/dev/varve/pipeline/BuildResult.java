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
  /**
   * This result, given that some of the layers that it found cached were built for it elsewhere.
   */
  public BuildResult crediting(List<LayerReport> jobs) {
    List<LayerReport> all =
        layers.stream()
            .map(
                layer ->
                    jobs.stream()
                        .filter(job -> job.name().equals(layer.name()))
                        .findFirst()
                        .map(
                            job ->
                                new LayerReport(
                                    layer.name(),
                                    true,
                                    job.reason(),
                                    layer.shipped(),
                                    layer.content(),
                                    layer.size(),
                                    job.time()))
                        .orElse(layer))
            .toList();
    return new BuildResult(image, all, leftOut, unpinned, exported, findings, refused);
  }

  /** What the same build would do next. */
  public BuildResult repeated() {
    List<LayerReport> cached = layers.stream().map(LayerReport::repeated).toList();
    return new BuildResult(image, cached, leftOut, unpinned, exported, findings, refused);
  }
}
