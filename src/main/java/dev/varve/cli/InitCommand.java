package dev.varve.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.InputException;
import dev.varve.OutputFiles;
import dev.varve.gpu.rocm.Targets;
import dev.varve.recipe.plan.Script;
import dev.varve.tool.init.Starter;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "init",
    description =
        "Write image.yaml for a CMake, Meson, Make, Python or autoconf project, with HIP turned on.",
    footer = {"  varve init", "  varve init my-project --rocm vendor --targets gfx942,gfx1201"})
final class InitCommand extends Subcommand {
  @Parameters(
      paramLabel = "DIR",
      arity = "0..1",
      description = "The project. Default: this folder.")
  private Path folder = Path.of(".");

  @Option(
      names = "--targets",
      paramLabel = "LIST",
      description = "The GPUs to build for. Default: ${DEFAULT-VALUE}.")
  private String targets = "gfx90a,gfx1030,gfx1100";

  @Option(
      names = "--rocm",
      paramLabel = "debian|vendor",
      description =
          "Debian's ROCm on a bootstrapped base, which needs no registry, or AMD's on Ubuntu. Default: Debian's, if it suits the project.")
  private Optional<Starter.Rocm> rocm = Optional.empty();

  @Override
  public Integer call() throws IOException {
    Targets chosen = Targets.parse(targets);
    if (chosen.isEmpty()) {
      throw new InputException("--targets is empty; name a GPU, such as gfx90a");
    }
    Starter starter = Starter.of(folder, chosen, rocm);
    Path file = folder.resolve("image.yaml");
    try {
      OutputFiles.write(
          file, out -> out.write(starter.text().getBytes(UTF_8)), StandardOpenOption.CREATE_NEW);
    } catch (FileAlreadyExistsException e) {
      throw new InputException(file + " exists already; move it away to start afresh");
    }
    starter.notes().forEach(this::warn);
    String shown = Script.quote(file.toString().replaceFirst("^\\./", ""));
    out().println("Wrote " + shown + ". Build it with: varve build " + shown);
    return 0;
  }
}
