package dev.varve.builder.pipeline;

import dev.varve.format.oci.Image;
import dev.varve.input.image.DaemonSink;
import dev.varve.input.image.FileOutput;
import dev.varve.input.image.ImageSink;
import dev.varve.input.image.LayoutSink;
import dev.varve.input.image.RegistrySink;
import dev.varve.storage.registry.Reference;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Where a finished image goes.
 *
 * @param load names to give it in the engine
 * @param export a folder for the files that layers export
 * @param attest whether an SBOM and provenance go with it
 * @param created its date, if not the fixed one
 * @param files archives of it, and copies of its root file system
 */
public record Outputs(
    Optional<LayoutSink> layout,
    List<Reference> push,
    List<String> load,
    Optional<Path> export,
    boolean attest,
    Optional<Instant> created,
    List<FileOutput> files) {
  public static final Outputs NONE =
      new Outputs(
          Optional.empty(),
          List.of(),
          List.of(),
          Optional.empty(),
          false,
          Optional.empty(),
          List.of());

  /** {@code cache} is a repository to which every layer is being uploaded anyway. */
  List<ImageSink> sinks(Optional<Reference> cache, Services services, Services.Transfers via) {
    List<ImageSink> sinks = new ArrayList<>(layout.stream().toList());
    files.forEach(file -> sinks.add(file.sink(services.store())));
    if (!push.isEmpty()) {
      sinks.add(new RegistrySink(push, cache, services.registries(), via.pusher(), via.blobs()));
    }
    if (!load.isEmpty()) {
      sinks.add(new DaemonSink(services.engines(), load));
    }
    return sinks;
  }

  /** Writes an image that no build made, with nothing attached. */
  public void write(Image image, Services services, Services.Transfers via) throws IOException {
    for (ImageSink sink : sinks(Optional.empty(), services, via)) {
      sink.write(image, List.of());
    }
  }

  /** Each name that the image gets. */
  public List<String> names() {
    Stream<String> inLayout =
        layout.stream().flatMap(sink -> sink.tags().stream().map(tag -> sink.path() + ":" + tag));
    Stream<String> pushed = Stream.concat(inLayout, push.stream().map(Reference::toString));
    return Stream.concat(pushed, load.stream().map("docker-daemon:"::concat)).toList();
  }
}
