package dev.varve.recipe.expr;

import java.util.List;

/** A YAML sequence in a recipe. */
public record Items(List<Value> items, Origin origin) implements Value {
  public static Items of(List<String> texts, Origin origin) {
    return new Items(texts.stream().<Value>map(text -> new Scalar(text, origin)).toList(), origin);
  }

  @Override
  public List<Scalar> texts() {
    return items.stream().map(Value::single).toList();
  }

  @Override
  public Scalar single() {
    throw error("expected one value, found a list");
  }

  @Override
  public boolean holds() {
    return !items.isEmpty();
  }
}
