package dev.varve.recipe.schema;

import dev.varve.recipe.expr.Scope;
import dev.varve.recipe.expr.Value;
import java.util.Map;

/** The schema of one value in a recipe. {@link Grammar} puts shapes together. */
sealed interface Shape permits ScalarShape, ListShape, MapShape, ObjectShape {
  /** Checks a value as written, and returns it with its short spellings written out. */
  Value check(Value value);

  /**
   * Lays one checked value over another.
   *
   * @param append whether lists add up, as in a case, rather than replace
   */
  Value merge(Value under, Value over, boolean append);

  /** Works out the expressions and conditions in a checked value. */
  Value expand(Value value, Scope scope);

  /** The shape as JSON Schema. Mappings add themselves to {@code definitions}. */
  Map<String, Object> schema(Map<String, Object> definitions);
}
