package dev.varve.cli;

import dev.varve.dockerfile.Exporter;
import dev.varve.dockerfile.FromImage;
import dev.varve.pipeline.Pipeline;
import dev.varve.pipeline.Services;
import dev.varve.plan.Script;
import dev.varve.recipe.yaml.ImageFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "export-dockerfile",
    description = "Write an equivalent Dockerfile and its context, which build without Varve.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  varve export-dockerfile image.yaml --output context",
      "  docker build --network=host --tag app context"
    })
final class ExportDockerfileCommand implements Callable<Integer> {
  private final Host host;

  @Parameters(paramLabel = "IMAGE.yaml", description = "The image file.")
  private Path file;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "DIR",
      description = "A new or empty folder. Default: ${DEFAULT-VALUE}.")
  private Path folder = Path.of("docker-context");

  @Mixin private RecipeOptions recipe;
  @Mixin private CommonOptions common;

  ExportDockerfileCommand(Host host) {
    this.host = host;
  }

  @Override
  public Integer call() throws IOException {
    ImageFile image = recipe.read(file);
    Exporter.requireEmpty(folder);
    try (Session session = common.open(host)) {
      Services services = session.services();
      FromImage base = new Pipeline(services, new BuildOptions().resolve(host)).foundation(image);
      List<String> warnings =
          new Exporter(services.store(), services.downloads(), services.network())
              .export(image, base, folder);
      session.endProgress();
      warnings.forEach(warning -> host.err().println("warning: " + warning));
    }
    host.out()
        .printf(
            "Wrote %s. Build it with: docker build --network=host %s%n",
            folder.resolve("Dockerfile"), Script.quote(folder.toString()));
    return 0;
  }
}
