package dev.varve.cli;

import dev.varve.builder.pipeline.Options;
import dev.varve.cli.options.BuildOptions;
import dev.varve.cli.options.DockerfileFlags;
import dev.varve.cli.options.RecipeOptions;
import dev.varve.recipe.BuildFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "shell",
    description =
        "Open a layer's container with its sources and environment; after a failure, as the step left it.",
    footer = {
      "  varve shell image.yaml app",
      "  varve shell image.yaml app -- cat build/CMakeCache.txt"
    })
final class ShellCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "FILE", description = "The image file or Dockerfile.")
  private Path file;

  @Parameters(index = "1", paramLabel = "LAYER", description = "The layer to enter.")
  private String layer;

  @Parameters(index = "2..*", paramLabel = "COMMAND", description = "What to run instead of bash.")
  private List<String> command = new ArrayList<>();

  @Mixin private RecipeOptions recipe;
  @Mixin private DockerfileFlags dockerfile;
  @Mixin private BuildOptions how;
  @Mixin private CommonOptions common;

  @Override
  public Integer call() throws IOException {
    BuildFile image = recipe.read(file, dockerfile, host());
    Options options = how.resolve(host());
    try (Session session = common.open(host())) {
      return session.pipeline(options).shell(image, layer, command);
    }
  }
}
