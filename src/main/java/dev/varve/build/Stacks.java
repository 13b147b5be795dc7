package dev.varve.build;

import dev.varve.engine.EngineLayer;
import dev.varve.engine.Engines;
import dev.varve.layer.Part;
import dev.varve.oci.BlobSource;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Digest;
import dev.varve.rocm.KernelFiles;
import dev.varve.rocm.Targets;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Puts layers into the engine, on top of the base. */
final class Stacks {
  private final Engines engines;
  private final Blobs blobs;

  Stacks(Engines engines, Blobs blobs) {
    this.engines = engines;
    this.blobs = blobs;
  }

  /**
   * An image of the base and {@code layers}.
   *
   * @param targets if not empty, kernels for other GPUs are not worth a download
   */
  String of(BaseImage base, List<Done> layers, Targets targets) throws IOException {
    List<Descriptor> stack = new ArrayList<>(base.layers());
    List<Digest> diffIds = new ArrayList<>(base.config().diffIds());
    for (Done layer : layers) {
      for (Part part : layer.built().parts()) {
        // Slices that are here stay in, so that every step shares the engine's one copy of a layer.
        if (part.slice().isEmpty()
            || targets.isEmpty()
            || KernelFiles.serves(part.slice(), targets)
            || blobs.isLocal(part.blob())) {
          stack.add(part.blob());
          diffIds.add(part.diffId());
        }
      }
    }
    BlobSource source = blobs.readingAhead(stack);
    return engines
        .get()
        .stack(
            IntStream.range(0, stack.size())
                .mapToObj(i -> new EngineLayer(stack.get(i), diffIds.get(i), source))
                .toList());
  }
}
