package dev.varve.cli;

import dev.varve.InputException;
import dev.varve.build.Builder;
import dev.varve.build.Event;
import dev.varve.build.Options;
import dev.varve.build.Outputs;
import dev.varve.build.Result;
import dev.varve.oci.Json;
import dev.varve.recipe.ImageFile;
import dev.varve.registry.Reference;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "build",
    description =
        "Build an image. With no output named, load it into the engine under the file's name.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  varve build image.yaml",
      "  varve build image.yaml --push ghcr.io/me/app:1 --cache ghcr.io/me/cache --locked",
      "  varve build image.yaml --targets gfx90a --set rocm.version=7.1.1 --output out"
    })
final class BuildCommand implements Callable<Integer> {
  private final Host host;

  @Parameters(paramLabel = "IMAGE.yaml", description = "The image file.")
  private Path file;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "DIR",
      description = "Write an OCI layout.")
  private @Nullable Path output;

  @Option(
      names = "--push",
      paramLabel = "REF",
      description = "Push to a registry. Repeat it for more tags.")
  private List<String> push = new ArrayList<>();

  @Option(names = "--load", paramLabel = "NAME:TAG", description = "Load into the engine.")
  private List<String> load = new ArrayList<>();

  @Option(
      names = "--export",
      paramLabel = "DIR",
      description = "Write the files that layers export.")
  private @Nullable Path export;

  @Option(
      names = "--attest",
      description = "Attach an SBOM and provenance to what is pushed or written.")
  private boolean attest;

  @Option(
      names = "--only",
      paramLabel = "LAYER",
      description = "Build this layer and its needs, and no image.")
  private List<String> only = new ArrayList<>();

  @Option(names = "--json", description = "Print the result as one JSON object.")
  private boolean json;

  @Mixin private RecipeOptions recipe;
  @Mixin private BuildOptions how;
  @Mixin private CommonOptions common;

  BuildCommand(Host host) {
    this.host = host;
  }

  @Override
  public Integer call() throws IOException {
    ImageFile image = recipe.read(file);
    Options options = how.resolve(host);
    Outputs outputs = outputs(image);
    try (Session session = common.open(host)) {
      Builder builder = new Builder(session.services(), options);
      Result result =
          only.isEmpty()
              ? builder.build(image, outputs)
              : builder.buildOnly(image, only, outputs.export());
      if (result.layers().stream().anyMatch(Result.Layer::built)) {
        options
            .packing()
            .codec()
            .warning()
            .ifPresent(warning -> session.services().events().accept(new Event.Warning(warning)));
      }
      session.endProgress();
      BuildReport report = new BuildReport(file, result, outputs);
      host.err().print(report.summary());
      if (!outputs.load().isEmpty()) {
        host.err().print(report.howToRun(session.engines().get().isPrivate()));
      }
      host.err().flush();
      host.out().print(json ? Json.pretty(report.json()) + "\n" : report.digestLine());
    }
    return 0;
  }

  private Outputs outputs(ImageFile image) {
    boolean sendsImage = output != null || !push.isEmpty() || !load.isEmpty();
    if (!only.isEmpty() && (sendsImage || attest)) {
      throw new InputException(
          "--only makes no image, so it cannot go with --output, --push, --load or --attest");
    }
    if (attest && output == null && push.isEmpty()) {
      throw new InputException(
          "--attest needs --push or --output: an engine does not keep attachments");
    }
    List<Reference> references = push.stream().map(Names::destination).toList();
    boolean byDefault = !sendsImage && export == null && only.isEmpty();
    List<String> names =
        byDefault ? List.of(Names.ofFile(image.name())) : load.stream().map(Names::tagged).toList();
    return new Outputs(
        Optional.ofNullable(output), references, names, Optional.ofNullable(export), attest);
  }
}
