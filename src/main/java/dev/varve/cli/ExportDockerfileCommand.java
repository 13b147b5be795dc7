package dev.varve.cli;

import dev.varve.builder.pipeline.OpenRecipe;
import dev.varve.builder.pipeline.Services;
import dev.varve.cli.options.BuildOptions;
import dev.varve.cli.options.RecipeOptions;
import dev.varve.recipe.plan.Script;
import dev.varve.recipe.yaml.ImageFile;
import dev.varve.tool.export.Exporter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.function.IOFunction;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "export-dockerfile",
    description = "Write an equivalent Dockerfile and its context, which build without Varve.",
    footer = {
      "  varve export-dockerfile image.yaml --output context",
      "  docker build --network=host --tag app context"
    })
final class ExportDockerfileCommand extends Subcommand {
  @Parameters(paramLabel = "IMAGE.yaml", description = "The image file.")
  private Path file;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "DIR",
      description = "A new or empty folder. Default: ${DEFAULT-VALUE}.")
  private Path folder = Path.of("docker-context");

  @Mixin private RecipeOptions recipe;
  @Mixin private CommonOptions common;

  @Override
  public Integer call() throws IOException {
    ImageFile image = recipe.read(file);
    Exporter.requireEmpty(folder);
    try (Session session = common.open(host())) {
      Services services = session.services();
      IOFunction<OpenRecipe, List<String>> export =
          open -> new Exporter(services.store(), services.network(), open).export(image, folder);
      List<String> warnings =
          session.pipeline(new BuildOptions().resolve(host())).open(image, export);
      session.endProgress();
      warnings.forEach(this::warn);
    }
    out()
        .printf(
            "Wrote %s. Build it with: docker build --network=host %s%n",
            folder.resolve("Dockerfile"), Script.quote(folder.toString()));
    return 0;
  }
}
