package dev.varve.recipe.yaml;

import dev.varve.recipe.expr.Items;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.expr.Value;
import java.util.List;
import java.util.Locale;

/**
 * A declared parameter, as {@code varve layers} shows it.
 *
 * @param defaults the default as written: at most one item, unless the parameter is a list
 */
public record Parameter(
    String name,
    Type type,
    String description,
    List<String> defaults,
    boolean required,
    List<String> choices) {
  /** What a parameter holds. A flag reaches scripts as {@code true} or {@code false}. */
  public enum Type {
    TEXT,
    LIST,
    FLAG
  }

  static Parameter of(String name, Table declaration) {
    Value fallback = declaration.get("default").orElse(new Scalar("", declaration.origin()));
    Type type =
        declaration
            .text("type")
            .map(text -> text.oneOf(List.of("text", "list", "flag")))
            .map(text -> Type.valueOf(text.toUpperCase(Locale.ROOT)))
            .orElse(fallback instanceof Items ? Type.LIST : Type.TEXT);
    String description = declaration.string("description").orElse("");
    boolean required = declaration.flag("required", false);
    List<String> choices = declaration.strings("choices");
    return new Parameter(name, type, description, written(fallback), required, choices);
  }

  private static List<String> written(Value value) {
    if (value instanceof Items list) {
      return list.items().stream().flatMap(item -> written(item).stream()).toList();
    }
    return value instanceof Table conditional
        ? written(conditional.get("then").orElseThrow())
        : value.strings();
  }

  /** Checks a value, and returns it in the form of this parameter's type. */
  Value accept(Value value) {
    if (!choices.isEmpty()) {
      value.texts().forEach(text -> text.oneOf(choices));
    }
    return switch (type) {
      case TEXT -> value.single();
      case LIST -> new Items(List.copyOf(value.texts()), value.origin());
      case FLAG -> value.single().with(String.valueOf(value.holds() && value.single().flag()));
    };
  }
}
