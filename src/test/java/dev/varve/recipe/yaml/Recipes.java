package dev.varve.recipe.yaml;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.InputException;
import dev.varve.recipe.Action;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Recipe;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.assertj.core.api.AbstractThrowableAssert;

/** Writes recipes into a folder, and resolves them. */
record Recipes(Path folder) {
  static Recipe resolve(Path file, String... sets) throws IOException {
    ImageFile image =
        ImageFile.read(file, new Overrides(Optional.empty(), Optional.empty(), List.of(sets)));
    return image.resolve(image.system());
  }

  static Layer layer(Recipe recipe, String name) {
    return recipe.layers().stream()
        .filter(layer -> layer.name().equals(name))
        .findFirst()
        .orElseThrow();
  }

  static List<String> names(Recipe recipe) {
    return recipe.layers().stream().map(Layer::name).toList();
  }

  static <T extends Action> T step(Layer layer, Class<T> kind) {
    return layer.work().actions().stream()
        .filter(kind::isInstance)
        .map(kind::cast)
        .findFirst()
        .orElseThrow();
  }

  Path write(String name, String text) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }

  /** Resolves these lines as {@code image.yaml}, with a base added below them. */
  Recipe image(String text, String... sets) throws IOException {
    return resolve(write("image.yaml", text + "\nbase: scratch\n"), sets);
  }

  AbstractThrowableAssert<?, ?> refusal(String text, String... sets) {
    return assertThatThrownBy(() -> image(text, sets)).isInstanceOf(InputException.class);
  }
}
