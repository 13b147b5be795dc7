package dev.varve.builder.pipeline;

import dev.varve.input.image.DaemonSink;
import dev.varve.input.image.ImageSink;
import dev.varve.input.image.LayoutSink;
import dev.varve.input.image.RegistrySink;
import dev.varve.sandbox.docker.Engines;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.registry.Pusher;
import dev.varve.storage.registry.Reference;
import dev.varve.storage.registry.Registries;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Where a finished image goes.
 *
 * @param load names to give it in the engine
 * @param export a folder for the files that layers export
 * @param attest whether an SBOM and provenance go with it
 */
public record Outputs(
    Optional<LayoutSink> layout,
    List<Reference> push,
    List<String> load,
    Optional<Path> export,
    boolean attest) {
  public static final Outputs NONE =
      new Outputs(Optional.empty(), List.of(), List.of(), Optional.empty(), false);

  /** {@code cache} is a repository to which every layer is being uploaded anyway. */
  List<ImageSink> sinks(
      Optional<Reference> cache,
      Registries registries,
      Engines engines,
      Pusher pusher,
      BlobFetcher blobs) {
    List<ImageSink> sinks = new ArrayList<>(layout.stream().toList());
    if (!push.isEmpty()) {
      sinks.add(new RegistrySink(push, cache, registries, pusher, blobs));
    }
    if (!load.isEmpty()) {
      sinks.add(new DaemonSink(engines, load));
    }
    return sinks;
  }
}
