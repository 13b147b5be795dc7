package dev.varve.recipe.schema;

import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Scope;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.expr.Value;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * A mapping whose keys the user chooses, which may also be written as a list of {@code KEY=VALUE}.
 *
 * @param noun what a key is, for errors
 */
record MapShape(Pattern keys, String noun, Shape values) implements Shape {
  @Override
  public Value check(Value value) {
    return (value instanceof Table table ? table : assignments(value))
        .map(
            (key, entry) -> {
              new Scalar(key, entry.origin()).matching(keys, noun);
              return values.check(entry);
            });
  }

  private static Table assignments(Value list) {
    Map<String, Value> entries = new LinkedHashMap<>();
    for (Scalar assignment : list.texts()) {
      String[] pair = assignment.text().split("=", 2);
      if (pair.length < 2) {
        throw assignment.error("expected 'NAME: VALUE', found '" + assignment.text() + "'");
      }
      if (entries.put(pair[0], assignment.with(pair[1])) != null) {
        throw assignment.error("'" + pair[0] + "' is repeated; keep one");
      }
    }
    return new Table(entries, list.origin());
  }

  @Override
  public Value merge(Value under, Value over, boolean append) {
    return ((Table) under).merge((Table) over, key -> (a, b) -> values.merge(a, b, append));
  }

  @Override
  public Value expand(Value value, Scope scope) {
    return ((Table) value).map((key, entry) -> values.expand(entry, scope));
  }

  @Override
  public Map<String, Object> schema(Map<String, Object> definitions) {
    return Map.of(
        "type", List.of("object", "array", "string", "null"),
        "propertyNames", Map.of("pattern", "^(" + keys.pattern() + ")$"),
        "additionalProperties", values.schema(definitions));
  }
}
