package dev.varve.recipe.yaml;

import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.schema.Grammar;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The image files that come with Varve, for {@code extends: NAME}. */
final class ShippedImages {
  private static final String FOLDER = "images";

  private ShippedImages() {}

  /** The file that {@code extends} means: one beside the image file, or else a shipped one. */
  static Path find(Scalar name) throws IOException {
    if (!Grammar.NAME.matcher(name.text()).matches()
        || Files.isRegularFile(name.origin().folder().resolve(name.text()))) {
      return name.hostFile();
    }
    List<String> names = BundledFiles.names(FOLDER);
    String stem = name.text().replaceFirst("\\.ya?ml$", "");
    if (names.contains(name.text())) {
      return BundledFiles.onDisk(FOLDER).resolve(stem + ".yaml");
    }
    if (!stem.equals(name.text()) && !names.contains(stem)) {
      return name.hostFile();
    }
    throw name.error(
        "'%s' is no file here, and no shipped image; those are %s"
            .formatted(name.text(), String.join(", ", names)));
  }
}
