package dev.varve.recipe;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;

/** A mapping, in the order written. Its getters rely on a {@link Shape} having checked it. */
record Table(Map<String, Value> entries, Origin origin) implements Value {
  static Table empty(Origin origin) {
    return new Table(Map.of(), origin);
  }

  @Override
  public List<Text> texts() {
    throw error("expected a list, found a mapping");
  }

  @Override
  public Text single() {
    throw error(
        "expected one value, found a mapping; quote text that holds ': ' or starts with '{'");
  }

  @Override
  public boolean holds() {
    return !entries.isEmpty();
  }

  boolean has(String key) {
    return entries.containsKey(key);
  }

  Optional<Value> get(String key) {
    return Optional.ofNullable(entries.get(key));
  }

  /** An empty text counts as absent, so that an empty parameter leaves a key unset. */
  Optional<Text> text(String key) {
    return get(key).map(Value::single).filter(text -> !text.text().isEmpty());
  }

  Text required(String key) {
    return text(key).orElseThrow(() -> get(key).orElse(this).error("'" + key + "' needs a value"));
  }

  Optional<String> string(String key) {
    return text(key).map(Text::text);
  }

  boolean flag(String key, boolean otherwise) {
    return text(key).map(Text::flag).orElse(otherwise);
  }

  List<Text> texts(String key) {
    return get(key).map(Value::texts).orElse(List.of());
  }

  List<String> strings(String key) {
    return texts(key).stream().map(Text::text).toList();
  }

  /** For lists where an empty one means something else than none. */
  Optional<List<String>> stringsIfGiven(String key) {
    return get(key).map(given -> strings(key));
  }

  Optional<Table> table(String key) {
    return get(key).map(Table.class::cast);
  }

  Table tableOrEmpty(String key) {
    return table(key).orElse(empty(origin));
  }

  /** A mapping that {@code enabled: false} switches off. */
  Optional<Table> enabled(String key) {
    return table(key).filter(table -> table.flag("enabled", true));
  }

  List<Table> tables(String key) {
    return get(key).stream()
        .flatMap(list -> ((Items) list).items().stream())
        .map(Table.class::cast)
        .toList();
  }

  /** The entries with their values read, in the same order. */
  <T> Map<String, T> read(BiFunction<String, Value, T> reader) {
    Map<String, T> result = new LinkedHashMap<>();
    entries.forEach((key, value) -> result.put(key, reader.apply(key, value)));
    return Collections.unmodifiableMap(result);
  }

  Table map(BiFunction<String, Value, Value> change) {
    return new Table(read(change), origin);
  }

  Table without(String... keys) {
    Map<String, Value> rest = new LinkedHashMap<>(entries);
    List.of(keys).forEach(rest::remove);
    return new Table(rest, origin);
  }
}
