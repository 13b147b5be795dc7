package dev.varve.builder.attest;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.gpu.rocm.Targets;
import dev.varve.recipe.Os;
import dev.varve.recipe.Pin;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The inputs of an image's build, from which its SBOM and provenance are written.
 *
 * @param image the image's manifest
 * @param base the base as the image file names it
 * @param basePins the packages that a bootstrapped base was made of
 * @param layers in the image's order, build-only ones included
 */
public record BuildFacts(
    String imageName,
    Descriptor image,
    String base,
    @Nullable Digest baseDigest,
    Os system,
    List<Pin> basePins,
    Targets targets,
    List<LayerFacts> layers) {
  public BuildFacts {
    // Where a base lay on the machine that built the image is no fact about the image.
    base = base.replaceFirst("^(oci|docker-archive|rootfs):.*/(?=[^/])", "$1:");
    basePins = List.copyOf(basePins);
    layers = List.copyOf(layers);
  }
}
