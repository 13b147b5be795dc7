package dev.varve.recipe;

import dev.varve.InputException;
import java.nio.file.Path;

/**
 * Where a value was written. It travels with the value through parameters and merges.
 *
 * @param folder what a relative path written there is relative to
 */
record Origin(Position position, Path folder) {
  /** The origin of an option's value. */
  static Origin ofOption(String option) {
    return new Origin(new Position(option, 0), Path.of("").toAbsolutePath());
  }

  Origin atLine(int line) {
    return new Origin(new Position(position.file(), line), folder);
  }

  InputException error(String message) {
    return position.error(message);
  }
}
