package dev.varve.cli;

import dev.varve.recipe.ImageFile;
import dev.varve.recipe.Overrides;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What changes an image file from the command line. */
final class RecipeOptions {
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

  ImageFile read(Path file) throws IOException {
    return ImageFile.read(
        file, new Overrides(Optional.ofNullable(base), Optional.ofNullable(targets), sets));
  }
}
