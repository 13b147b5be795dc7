package dev.varve.recipe.plan;

import dev.varve.recipe.Recipe;
import dev.varve.recipe.yaml.ImageFile;
import dev.varve.recipe.yaml.Overrides;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads the layers of an image file that a test writes out. */
final class Graphs {
  private Graphs() {}

  static Recipe of(Path folder, String yaml) throws IOException {
    ImageFile file =
        ImageFile.read(
            Files.writeString(folder.resolve("image.yaml"), "base: {bootstrap: trixie}\n" + yaml),
            Overrides.NONE);
    return file.resolve(file.system());
  }
}
