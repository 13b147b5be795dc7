package dev.varve.build;

import com.google.common.collect.Iterables;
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
  private final Packager packager;

  Stacks(Engines engines, Blobs blobs, Packager packager) {
    this.engines = engines;
    this.blobs = blobs;
    this.packager = packager;
  }

  /**
   * An image of the base and {@code layers}.
   *
   * @param targets if not empty, kernels for other GPUs are left out
   */
  String of(BaseImage base, List<Done> layers, Targets targets) throws IOException {
    List<Descriptor> stack = new ArrayList<>(base.layers());
    List<Digest> diffIds = new ArrayList<>(base.config().diffIds());
    List<List<Part>> seen = new ArrayList<>();
    for (Done layer : layers) {
      List<Part> parts = targets.isEmpty() ? layer.built().parts() : packager.sliced(layer.built());
      seen.add(parts.stream().filter(part -> KernelFiles.serves(part.slice(), targets)).toList());
    }
    // Committing the container adds one.
    for (Part part :
        Iterables.concat(new LayerLimit(packager).fit(seen, LayerLimit.MOST - 1 - stack.size()))) {
      stack.add(part.blob());
      diffIds.add(part.diffId());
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
