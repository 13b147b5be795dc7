package dev.varve.recipe.schema;

import dev.varve.recipe.expr.Expression;
import dev.varve.recipe.expr.Items;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Scope;
import dev.varve.recipe.expr.Value;
import java.util.List;
import java.util.Map;

/** The schemas of scalar values: text, conditions and scripts. */
public enum ScalarShape implements Shape {
  TEXT,
  /** One text or a list of them, as a parameter holds. */
  TEXT_OR_LIST,
  CONDITION,
  /** Shell. Values are never pasted into it, so that none can be taken for code. */
  SCRIPT;

  private static final ListShape LIST = new ListShape(TEXT, ListShape.Kind.PLAIN);

  @Override
  public Value check(Value value) {
    if (value instanceof Items list && this == TEXT_OR_LIST) {
      return LIST.check(list);
    }
    if (value instanceof Items lines && this == SCRIPT) {
      String script = String.join("\n", lines.strings());
      return check(new Scalar(script, lines.origin()));
    }
    Scalar text = value.single();
    switch (this) {
      case TEXT, TEXT_OR_LIST -> Expression.template(text);
      case CONDITION -> Expression.condition(text);
      case SCRIPT -> {
        if (text.text().contains(Expression.OPEN)) {
          throw text.error(
              "a script cannot hold ${{ }}; it gets each parameter as \"$PARAM_NAME\"");
        }
      }
    }
    return text;
  }

  @Override
  public Value merge(Value under, Value over, boolean append) {
    return over;
  }

  @Override
  public Value expand(Value value, Scope scope) {
    if (value instanceof Items list) {
      return LIST.expand(list, scope);
    }
    return this == CONDITION || this == SCRIPT
        ? value
        : Expression.template(value.single()).evaluate(scope);
  }

  @Override
  public Map<String, Object> schema(Map<String, Object> definitions) {
    return switch (this) {
      case TEXT, CONDITION -> Map.of("type", List.of("string", "number", "boolean", "null"));
      case TEXT_OR_LIST -> LIST.schema(definitions);
      case SCRIPT -> Map.of("type", List.of("string", "boolean", "array"));
    };
  }
}
