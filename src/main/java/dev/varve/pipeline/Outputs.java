package dev.varve.pipeline;

import dev.varve.image.LayoutSink;
import dev.varve.registry.Reference;
import java.nio.file.Path;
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
}
