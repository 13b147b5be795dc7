package dev.varve.recipe.schema;

import dev.varve.recipe.expr.Expression;
import dev.varve.recipe.expr.Items;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Scope;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.expr.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A list. One item may stand for it, and any item may depend on a {@code when}. */
record ListShape(Shape item, Kind kind) implements Shape {
  private static final Pattern SHELL_SYNTAX = Pattern.compile("[\"'$|&;<>`\\\\]");

  /** How a list is read from one line of text, and how it merges. */
  enum Kind {
    PLAIN,
    /** Split at spaces and commas. */
    NAMES,
    /** Split at spaces. */
    OPTIONS,
    /** Split at spaces, and never added to. */
    COMMAND,
    /** Split at colons, and always added to, in front. */
    SEARCH_PATH
  }

  @Override
  public Value check(Value value) {
    List<Value> checked = new ArrayList<>();
    for (Value each : itemsOf(value)) {
      if (each instanceof Items nested) {
        // YAML cannot splice an alias into a list, so a nested list stands for its items.
        checked.addAll(((Items) check(nested)).items());
      } else if (item instanceof ScalarShape && each instanceof Table table && table.has("when")) {
        checked.add(conditional().check(table));
      } else {
        checked.add(item.check(each));
      }
    }
    return new Items(checked, value.origin());
  }

  private List<? extends Value> itemsOf(Value value) {
    if (value instanceof Items list) {
      return list.items();
    }
    if (!(value instanceof Scalar line) || line.text().contains(Expression.OPEN)) {
      return List.of(value);
    }
    return switch (kind) {
      case PLAIN -> line.texts();
      case NAMES -> split(line, "[\\s,]+");
      case SEARCH_PATH -> split(line, ":");
      case OPTIONS, COMMAND -> {
        if (SHELL_SYNTAX.matcher(line.text()).find()) {
          throw line.error(
              "no shell reads this line; write a list, with one item for each argument");
        }
        yield split(line, "\\s+");
      }
    };
  }

  private static List<Scalar> split(Scalar line, String separator) {
    return Pattern.compile(separator)
        .splitAsStream(line.text())
        .filter(word -> !word.isEmpty())
        .map(line::with)
        .toList();
  }

  private ObjectShape conditional() {
    return ObjectShape.named("conditional")
        .required("when", ScalarShape.CONDITION, "The condition.")
        .required("then", this, "The items to add if it holds.");
  }

  @Override
  public Value merge(Value under, Value over, boolean append) {
    if (kind == Kind.SEARCH_PATH) {
      return concatenate(over, under);
    }
    return append && kind != Kind.COMMAND ? concatenate(under, over) : over;
  }

  private static Items concatenate(Value first, Value second) {
    return new Items(
        Stream.of(first, second).flatMap(list -> ((Items) list).items().stream()).toList(),
        first.origin());
  }

  @Override
  public Value expand(Value value, Scope scope) {
    List<Value> expanded = new ArrayList<>();
    for (Value each : ((Items) value).items()) {
      if (!(each instanceof Table table)) {
        // An empty item that was written as such is meant; one from an expression is not.
        expanded.addAll(each.texts().isEmpty() ? List.of(each) : item.expand(each, scope).texts());
      } else if (Expression.applies(table, scope)) {
        expanded.addAll(
            item instanceof ScalarShape
                ? expand(table.get("then").orElseThrow(), scope).texts()
                : List.of(item.expand(table, scope)));
      }
    }
    return new Items(expanded, value.origin());
  }

  @Override
  public Map<String, Object> schema(Map<String, Object> definitions) {
    Map<String, Object> one = item.schema(definitions);
    List<Object> forms = new ArrayList<>(List.of(one, Map.of("type", "array")));
    if (item instanceof ScalarShape) {
      forms.add(conditional().schema(definitions));
    }
    return Map.of("anyOf", List.of(one, Map.of("type", "array", "items", Map.of("anyOf", forms))));
  }
}
