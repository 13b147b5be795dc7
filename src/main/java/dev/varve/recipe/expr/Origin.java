package dev.varve.recipe.expr;

import dev.varve.InputException;
import dev.varve.recipe.Position;
import java.nio.file.Path;

/**
 * Where a value was written. It travels with the value through parameters and merges.
 *
 * @param folder what a relative path written there is relative to
 * @param builtIn whether it was written in a layer file that comes with Varve
 */
public record Origin(Position position, Path folder, boolean builtIn) {
  /** The origin of an option's value. */
  public static Origin ofOption(String option) {
    return new Origin(new Position(option, 0), Path.of("").toAbsolutePath(), false);
  }

  public Origin atLine(int line) {
    return new Origin(new Position(position.file(), line), folder, builtIn);
  }

  public InputException error(String message) {
    return position.error(message);
  }
}
