package dev.varve.builder.rootfs;

import com.google.common.collect.Iterables;
import dev.varve.format.layer.Part;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.gpu.rocm.Targets;
import dev.varve.input.resolve.ResolvedBase;
import dev.varve.sandbox.RootfsLayer;
import dev.varve.sandbox.Runner;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.cache.Packager;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Loads the base and some layers into the runner, as the root file system of a sandbox. */
public record RootfsLoader(Runner runner, BlobFetcher blobs, Packager packager) {
  /**
   * Returns the name of the root file system.
   *
   * @param targets if not empty, kernels for other GPUs are left out
   */
  public String load(ResolvedBase base, List<LayerResult> layers, Targets targets)
      throws IOException {
    List<List<Part>> seen = new ArrayList<>();
    for (LayerResult layer : layers) {
      List<Part> parts =
          targets.isEmpty() ? layer.record().parts() : packager.sliced(layer.record());
      seen.add(parts.stream().filter(part -> KernelFiles.serves(part.slice(), targets)).toList());
    }
    List<Descriptor> stack = new ArrayList<>(base.layers());
    List<Digest> diffIds = new ArrayList<>(base.config().diffIds());
    // A snapshot of the sandbox adds one.
    int room = LayerLimit.MOST - 1 - stack.size();
    for (Part part : Iterables.concat(new LayerLimit(packager).fit(seen, room))) {
      stack.add(part.blob());
      diffIds.add(part.diffId());
    }
    BlobSource source = blobs.readingAhead(stack);
    return runner.load(
        IntStream.range(0, stack.size())
            .mapToObj(i -> new RootfsLayer(stack.get(i), diffIds.get(i), source))
            .toList());
  }
}
