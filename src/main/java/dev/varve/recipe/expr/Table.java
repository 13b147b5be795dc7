package dev.varve.recipe.expr;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.Function;

/** A mapping, in the order written. Its getters rely on a {@link Shape} having checked it. */
public record Table(Map<String, Value> entries, Origin origin) implements Value {
  public static Table empty(Origin origin) {
    return new Table(Map.of(), origin);
  }

  @Override
  public List<Scalar> texts() {
    throw error("expected a list, found a mapping");
  }

  @Override
  public Scalar single() {
    throw error(
        "expected one value, found a mapping; quote text that holds ': ' or starts with '{'");
  }

  @Override
  public boolean holds() {
    return !entries.isEmpty();
  }

  public boolean has(String key) {
    return entries.containsKey(key);
  }

  public Optional<Value> get(String key) {
    return Optional.ofNullable(entries.get(key));
  }

  /** An empty text counts as absent, so that an empty parameter leaves a key unset. */
  public Optional<Scalar> text(String key) {
    return get(key).map(Value::single).filter(text -> !text.text().isEmpty());
  }

  public Scalar required(String key) {
    return text(key).orElseThrow(() -> get(key).orElse(this).error("'" + key + "' needs a value"));
  }

  public Optional<String> string(String key) {
    return text(key).map(Scalar::text);
  }

  public boolean flag(String key, boolean otherwise) {
    return text(key).map(Scalar::flag).orElse(otherwise);
  }

  public List<Scalar> texts(String key) {
    return get(key).map(Value::texts).orElse(List.of());
  }

  public List<String> strings(String key) {
    return texts(key).stream().map(Scalar::text).toList();
  }

  /** For lists where an empty one means something else than none. */
  public Optional<List<String>> stringsIfGiven(String key) {
    return get(key).map(given -> strings(key));
  }

  public Optional<Table> table(String key) {
    return get(key).map(Table.class::cast);
  }

  public Table tableOrEmpty(String key) {
    return table(key).orElse(empty(origin));
  }

  /** A mapping that {@code enabled: false} switches off. */
  public Optional<Table> enabled(String key) {
    return table(key).filter(table -> table.flag("enabled", true));
  }

  public List<Table> tables(String key) {
    return get(key).stream()
        .flatMap(list -> ((Items) list).items().stream())
        .map(Table.class::cast)
        .toList();
  }

  /** The entries with their values read, in the same order. */
  public <T> Map<String, T> read(BiFunction<String, Value, T> reader) {
    Map<String, T> result = new LinkedHashMap<>();
    entries.forEach((key, value) -> result.put(key, reader.apply(key, value)));
    return Collections.unmodifiableMap(result);
  }

  public Table map(BiFunction<String, Value, Value> change) {
    return new Table(read(change), origin);
  }

  public void forEach(BiConsumer<String, Value> action) {
    entries.forEach(action);
  }

  /** Lays another mapping over this one; {@code merger} says how to join the values of a key. */
  public Table merge(Table over, Function<String, BinaryOperator<Value>> merger) {
    Map<String, Value> merged = new LinkedHashMap<>(entries);
    over.forEach((key, value) -> merged.merge(key, value, merger.apply(key)));
    return new Table(merged, over.origin);
  }

  public Table without(String... keys) {
    Map<String, Value> rest = new LinkedHashMap<>(entries);
    List.of(keys).forEach(rest::remove);
    return new Table(rest, origin);
  }
}
