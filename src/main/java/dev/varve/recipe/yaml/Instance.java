package dev.varve.recipe.yaml;

import dev.varve.recipe.Position;
import dev.varve.recipe.expr.Scope;
import dev.varve.recipe.expr.Table;
import java.util.Map;

/**
 * A layer, or one repeat of it, with its cases chosen and its expressions worked out.
 *
 * @param group the name as listed, which all repeats share
 */
record Instance(
    String name,
    String group,
    Position position,
    Map<String, String> parameters,
    Table body,
    Scope scope) {
  boolean isRepeat() {
    return !name.equals(group);
  }

  boolean answersTo(String other) {
    return name.equals(other) || group.equals(other);
  }
}
