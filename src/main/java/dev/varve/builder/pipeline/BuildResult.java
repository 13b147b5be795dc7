package dev.varve.builder.pipeline;

import dev.varve.format.oci.Image;
import dev.varve.storage.progress.LayerReport;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What a build did.
 *
 * @param image absent when only some layers were asked for
 * @param unpinned what the lock file does not pin
 */
public record BuildResult(
    Optional<Image> image,
    List<LayerReport> layers,
    OtherGpus otherGpus,
    List<String> unpinned,
    List<Path> exported,
    Judgement judgement) {
  /**
   * The uncompressed bytes of code for GPUs that the image does not target.
   *
   * @param slimSaves about how much is still in it
   */
  public record OtherGpus(long leftOut, long slimSaves) {
    static final OtherGpus NONE = new OtherGpus(0, 0);
  }

  public boolean refused() {
    return judgement.refuses();
  }

  /** This result, given that these jobs built some of its cached layers elsewhere. */
  public BuildResult crediting(List<LayerReport> jobs) {
    List<LayerReport> all = new ArrayList<>();
    for (LayerReport layer : layers) {
      Optional<LayerReport> job =
          jobs.stream().filter(one -> one.name().equals(layer.name())).findFirst();
      all.add(job.map(one -> layer.as(true, one.reason(), one.time())).orElse(layer));
    }
    return new BuildResult(image, all, otherGpus, unpinned, exported, judgement);
  }

  /** What the same build would do next. */
  public BuildResult repeated() {
    List<LayerReport> cached = layers.stream().map(LayerReport::repeated).toList();
    return new BuildResult(image, cached, otherGpus, unpinned, exported, judgement);
  }
}
