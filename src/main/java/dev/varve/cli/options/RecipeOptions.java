package dev.varve.cli.options;

import static java.util.stream.Collectors.joining;

import dev.varve.Host;
import dev.varve.InputException;
import dev.varve.gpu.rocm.Targets;
import dev.varve.recipe.BuildFile;
import dev.varve.recipe.stage.Dockerfile;
import dev.varve.recipe.yaml.ImageFile;
import dev.varve.recipe.yaml.Overrides;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What changes an image file from the command line. */
public final class RecipeOptions {
  @Option(
      names = "--targets",
      paramLabel = "LIST",
      description = "The GPUs to build for, such as gfx90a,gfx1100.")
  private @Nullable String targets;

  @Option(
      names = "--set",
      paramLabel = "LAYER.PARAM=VALUE",
      description = "Set a layer's parameter, or with no LAYER the image file's.")
  private List<String> sets = new ArrayList<>();

  @Option(names = "--base", paramLabel = "BASE", description = "Build on another base.")
  private @Nullable String base;

  @Option(
      names = "--cell",
      paramLabel = "NAME",
      description = "Take only this cell of the image file's matrix.")
  private String cell = "";

  /** Every image that was asked for, of an image file or a Dockerfile. */
  public List<? extends BuildFile> readAll(Path file, DockerfileFlags flags, Host host)
      throws IOException {
    if (!Dockerfile.isOne(file)) {
      flags.requireNone(file);
      return readAll(file);
    }
    if (base != null || !sets.isEmpty() || !cell.isEmpty()) {
      throw new InputException(
          file
              + " is a Dockerfile, which takes --build-context in place of --base, --build-arg in place of --set, and no --cell");
    }
    return List.of(
        Dockerfile.read(file, flags.resolve(Targets.parse(Objects.toString(targets, "")), host)));
  }

  /** The one image that a command works on, of an image file or a Dockerfile. */
  public BuildFile read(Path file, DockerfileFlags flags, Host host) throws IOException {
    List<? extends BuildFile> all = readAll(file, flags, host);
    return all.size() == 1 ? all.get(0) : read(file);
  }

  /** The one image that a command works on. */
  public ImageFile read(Path file) throws IOException {
    return ImageFile.single(readAll(file));
  }

  /** Every cell that was asked for. */
  private List<ImageFile> readAll(Path file) throws IOException {
    if (Dockerfile.isOne(file)) {
      throw new InputException(file + " is a Dockerfile, and this command takes an image file");
    }
    List<ImageFile> all =
        ImageFile.readAll(
            file, new Overrides(Optional.ofNullable(base), Optional.ofNullable(targets), sets));
    List<ImageFile> chosen =
        all.stream().filter(image -> cell.isEmpty() || image.cell().equals(cell)).toList();
    if (chosen.isEmpty()) {
      String cells = all.stream().map(ImageFile::cell).collect(joining(", "));
      throw new InputException(
          file + " has no cell '" + cell + "'; it has " + (cells.isEmpty() ? "no matrix" : cells));
    }
    return chosen;
  }
}
