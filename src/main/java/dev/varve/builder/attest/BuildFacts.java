package dev.varve.builder.attest;

import dev.varve.format.oci.Descriptor;
import dev.varve.gpu.rocm.Targets;
import dev.varve.input.lock.LockFile;
import java.util.List;
import java.util.Optional;

/**
 * The inputs of an image's build, from which its SBOM and provenance are written.
 *
 * @param image the image's manifest
 * @param buildBase present if {@code base} is a runtime base
 * @param layers in the image's order, build-only ones included
 */
public record BuildFacts(
    String imageName,
    Descriptor image,
    LockFile.BaseLock base,
    Optional<LockFile.BaseLock> buildBase,
    Targets targets,
    List<LayerFacts> layers) {}
