package dev.varve.recipe.expr;

import dev.varve.InputException;
import java.util.List;

/** A YAML node of a recipe. There are no numbers or booleans, so {@code 3.10} stays as written. */
public sealed interface Value permits Scalar, Items, Table {
  Origin origin();

  /** The value as a list of texts, of which an empty text has none. */
  List<Scalar> texts();

  default List<String> strings() {
    return texts().stream().map(Scalar::text).toList();
  }

  /** The value as one text. */
  Scalar single();

  /** Whether a condition with this value holds. */
  boolean holds();

  default InputException error(String message) {
    return origin().error(message);
  }
}
