package dev.varve.cli;

import dev.varve.InputException;
import dev.varve.builder.pipeline.Services;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Manifest;
import dev.varve.input.image.ImageNames;
import dev.varve.input.image.LayoutSource;
import dev.varve.input.image.RegistrySink;
import dev.varve.storage.registry.Reference;
import dev.varve.storage.registry.Registries;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "push",
    description = "Push an OCI layout that was built earlier, with what is attached to it.",
    footer = "  varve push out ghcr.io/me/app:1.2 ghcr.io/me/app:latest")
final class PushCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "LAYOUT[:TAG]", description = "The layout's folder.")
  private String source;

  @Parameters(index = "1..*", arity = "1..*", paramLabel = "REF", description = "Where to push it.")
  private List<String> destinations;

  @Mixin private CommonOptions common;

  @Override
  public Integer call() throws IOException {
    String missing = "'" + source + "' is not a folder; 'varve build --output DIR' writes a layout";
    LayoutSource layout = LayoutSource.find(source).orElseThrow(() -> new InputException(missing));
    List<Reference> references = destinations.stream().map(ImageNames::destination).toList();
    Image image = layout.open();
    try (Session session = common.open(host());
        Services.Transfers via = session.services().transfers()) {
      List<Manifest> attached = layout.referrers(image);
      Stream.concat(Stream.of(image.manifest()), attached.stream())
          .forEach(manifest -> layout.offer(manifest.blobs(), via.blobs()));
      Registries registries = session.services().registries();
      new RegistrySink(references, Optional.empty(), registries, via.pusher(), via.blobs())
          .write(image, attached);
    }
    references.forEach(reference -> err().println("Pushed " + reference));
    out().println(image.manifest().digest());
    return 0;
  }
}
