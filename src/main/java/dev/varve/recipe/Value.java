package dev.varve.recipe;

import dev.varve.InputException;
import java.util.List;

/** A piece of a recipe. There are no numbers or booleans, so {@code 3.10} stays as written. */
sealed interface Value permits Text, Items, Table {
  Origin origin();

  /** The value as a list of texts, of which an empty text has none. */
  List<Text> texts();

  /** The value as one text. */
  Text single();

  /** Whether a condition with this value holds. */
  boolean holds();

  default InputException error(String message) {
    return origin().error(message);
  }
}
