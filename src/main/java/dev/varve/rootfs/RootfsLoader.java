package dev.varve.rootfs;

import com.google.common.collect.Iterables;
import dev.varve.cache.BlobFetcher;
import dev.varve.cache.LayerResult;
import dev.varve.cache.Packager;
import dev.varve.layer.Part;
import dev.varve.oci.BlobSource;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Digest;
import dev.varve.resolve.ResolvedBase;
import dev.varve.rocm.KernelFiles;
import dev.varve.rocm.Targets;
import dev.varve.sandbox.RootfsLayer;
import dev.varve.sandbox.docker.Engines;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Puts layers into the engine, on top of the base. */
public final class RootfsLoader {
  private final Engines engines;
  private final BlobFetcher blobs;
  private final Packager packager;

  public RootfsLoader(Engines engines, BlobFetcher blobs, Packager packager) {
    this.engines = engines;
    this.blobs = blobs;
    this.packager = packager;
  }

  /**
   * An image of the base and {@code layers}.
   *
   * @param targets if not empty, kernels for other GPUs are left out
   */
  public String of(ResolvedBase base, List<LayerResult> layers, Targets targets)
      throws IOException {
    List<Descriptor> stack = new ArrayList<>(base.layers());
    List<Digest> diffIds = new ArrayList<>(base.config().diffIds());
    List<List<Part>> seen = new ArrayList<>();
    for (LayerResult layer : layers) {
      List<Part> parts =
          targets.isEmpty() ? layer.record().parts() : packager.sliced(layer.record());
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
                .mapToObj(i -> new RootfsLayer(stack.get(i), diffIds.get(i), source))
                .toList());
  }
}
