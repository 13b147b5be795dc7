package dev.varve.cli;

import dev.varve.InputException;
import dev.varve.builder.pipeline.Options;
import dev.varve.builder.shell.DevShell;
import dev.varve.cli.options.BuildOptions;
import dev.varve.cli.options.DockerfileFlags;
import dev.varve.cli.options.RecipeOptions;
import dev.varve.gpu.rocm.Target;
import dev.varve.recipe.BuildFile;
import dev.varve.sandbox.imagetest.SimulatedGpu;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "shell",
    description =
        "Open a layer's container with its sources and environment; after a failure, as the step left it.",
    footer = {
      "  varve shell image.yaml app",
      "  varve shell image.yaml app --mount --gpu gfx1100",
      "  varve shell image.yaml app -- cat build/CMakeCache.txt"
    })
final class ShellCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "FILE", description = "The image file or Dockerfile.")
  private Path file;

  @Parameters(index = "1", paramLabel = "LAYER", description = "The layer to enter.")
  private String layer;

  @Parameters(index = "2..*", paramLabel = "COMMAND", description = "What to run instead of bash.")
  private List<String> command = new ArrayList<>();

  @Option(
      names = "--mount",
      description =
          "Mount the layer's local folders in place of their copies, and run as their owner.")
  private boolean mount;

  @Option(names = "--as-root", description = "With --mount: run as root all the same.")
  private boolean root;

  @Option(
      names = "--gpu",
      paramLabel = "TARGET",
      description = "Give it a simulated GPU, such as gfx1100.")
  private @Nullable String gpu;

  @Option(names = "--real-gpu", description = "Give it the host's GPUs.")
  private boolean realGpu;

  @Mixin private RecipeOptions recipe;
  @Mixin private DockerfileFlags dockerfile;
  @Mixin private BuildOptions how;
  @Mixin private CommonOptions common;

  @Override
  public Integer call() throws IOException {
    if (gpu != null && realGpu) {
      throw new InputException("--gpu simulates one, and --real-gpu takes the host's; choose one");
    }
    DevShell.Wishes wishes =
        new DevShell.Wishes(
            mount,
            root,
            Optional.ofNullable(gpu).map(Target::parse).map(SimulatedGpu::new),
            realGpu);
    BuildFile image = recipe.read(file, dockerfile, host());
    Options options = how.resolve(host());
    try (Session session = common.open(host())) {
      return session.pipeline(options).shell(image, layer, command, wishes);
    }
  }
}
