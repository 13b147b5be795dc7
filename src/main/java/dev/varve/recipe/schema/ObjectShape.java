package dev.varve.recipe.schema;

import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Scope;
import dev.varve.recipe.expr.Spelling;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.expr.Value;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A mapping with a fixed set of keys. Keys that start with {@code x-} are ignored, which gives
 * anchors a place to live.
 *
 * @param shorthand the key that a text or a list stands for, where it is written instead
 */
public record ObjectShape(String name, Map<String, Key> keys, Optional<String> shorthand)
    implements Shape {
  record Key(Shape shape, boolean required, String description) {}

  static ObjectShape named(String name) {
    return new ObjectShape(name, Map.of(), Optional.empty());
  }

  ObjectShape key(String key, Shape shape, String description) {
    return plus(Map.of(key, new Key(shape, false, description)));
  }

  ObjectShape required(String key, Shape shape, String description) {
    return plus(Map.of(key, new Key(shape, true, description)));
  }

  ObjectShape shorthand(String key, Shape shape, String description) {
    return new ObjectShape(name, keys, Optional.of(key)).key(key, shape, description);
  }

  ObjectShape including(ObjectShape other) {
    return plus(other.keys);
  }

  private ObjectShape plus(Map<String, Key> more) {
    Map<String, Key> all = new LinkedHashMap<>(keys);
    all.putAll(more);
    return new ObjectShape(name, all, shorthand);
  }

  @Override
  public Table check(Value value) {
    Table table = asTable(value);
    String[] ignored =
        table.entries().keySet().stream()
            .filter(key -> key.startsWith("x-"))
            .toArray(String[]::new);
    Table checked = table.without(ignored).map((key, entry) -> shapeOf(key, entry).check(entry));
    keys.forEach(
        (key, declared) -> {
          if (declared.required() && !checked.has(key)) {
            throw checked.error("this " + name + " needs '" + key + "'");
          }
        });
    return checked;
  }

  private Table asTable(Value value) {
    if (value instanceof Table table) {
      return table;
    }
    if (shorthand.isPresent()) {
      return new Table(Map.of(shorthand.get(), value), value.origin());
    }
    if (value instanceof Scalar text && text.text().isEmpty()) {
      return Table.empty(value.origin());
    }
    String found = value instanceof Scalar text ? "'" + text.text() + "'" : "a list";
    throw value.error("expected the 'key: value' lines of the " + name + ", found " + found);
  }

  private Shape shapeOf(String key, Value value) {
    Key declared = keys.get(key);
    if (declared == null) {
      String hint =
          key.matches("\\h.*")
              ? "; it is indented with no-break spaces, so type them again"
              : Spelling.hint(key, keys.keySet());
      throw value.error("unknown key '" + key + "' in the " + name + hint);
    }
    return declared.shape();
  }

  @Override
  public Table merge(Value under, Value over, boolean append) {
    return ((Table) under)
        .merge((Table) over, key -> (a, b) -> shapeOf(key, b).merge(a, b, append));
  }

  @Override
  public Table expand(Value value, Scope scope) {
    return ((Table) value).map((key, entry) -> shapeOf(key, entry).expand(entry, scope));
  }

  @Override
  public Map<String, Object> schema(Map<String, Object> definitions) {
    String id = name.replace(' ', '-');
    // Claimed before it is described, since a conditional holds conditionals.
    if (definitions.putIfAbsent(id, Map.of()) == null) {
      definitions.put(id, definition(definitions));
    }
    return Map.of("$ref", "#/definitions/" + id);
  }

  private Map<String, Object> definition(Map<String, Object> definitions) {
    Map<String, Object> properties = new LinkedHashMap<>();
    List<String> required = new ArrayList<>();
    keys.forEach(
        (key, declared) -> {
          List<Object> shape = List.of(declared.shape().schema(definitions));
          properties.put(key, Map.of("description", declared.description(), "allOf", shape));
          if (declared.required()) {
            required.add(key);
          }
        });
    Map<String, Object> written =
        Map.of(
            "type", List.of("object", "null"),
            "properties", properties,
            "required", List.copyOf(required),
            "patternProperties", Map.of("^x-", true),
            "additionalProperties", false);
    Object brief = shorthand.map(properties::get).orElse(null);
    return brief == null
        ? written
        : Map.of("if", Map.of("type", "object"), "then", written, "else", brief);
  }
}
