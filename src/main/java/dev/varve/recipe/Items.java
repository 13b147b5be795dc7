package dev.varve.recipe;

import java.util.List;

/** A list. */
record Items(List<Value> items, Origin origin) implements Value {
  static Items of(List<String> texts, Origin origin) {
    return new Items(texts.stream().<Value>map(text -> new Text(text, origin)).toList(), origin);
  }

  @Override
  public List<Text> texts() {
    return items.stream().map(Value::single).toList();
  }

  @Override
  public Text single() {
    throw error("expected one value, found a list");
  }

  @Override
  public boolean holds() {
    return !items.isEmpty();
  }
}
