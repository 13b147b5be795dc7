package dev.varve.input.lock;

import static java.util.Objects.requireNonNull;

import dev.varve.recipe.Pin;
import dev.varve.recipe.source.SourcePin;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The diff of two lock files, one line for each change. */
public final class LockChanges {
  private LockChanges() {}

  public static List<String> between(LockFile before, LockFile after) {
    List<String> lines = new ArrayList<>();
    compare("base", facts(before.base()), facts(after.base()), lines);
    compare("runtime base", facts(before.runtimeBase()), facts(after.runtimeBase()), lines);
    Set<String> names = new TreeSet<>(before.layers().keySet());
    names.addAll(after.layers().keySet());
    for (String name : names) {
      LockFile.LayerLock old = before.layers().get(name);
      LockFile.LayerLock now = after.layers().get(name);
      if (old == null || now == null) {
        lines.add(name + ": " + (old == null ? "added" : "removed"));
      } else {
        compare(name, facts(old), facts(now), lines);
      }
    }
    return lines;
  }

  /** A version as it is shown, and the hash that tells two files of one version apart. */
  private record Fact(String shown, String hash) {}

  private static Map<String, Fact> facts(LockFile.@Nullable BaseLock base) {
    if (base == null) {
      return Map.of();
    }
    Map<String, Fact> facts = facts(base.pins());
    facts.put(
        "image", new Fact(base.source() + (base.digest() == null ? "" : " " + base.digest()), ""));
    return facts;
  }

  private static Map<String, Fact> facts(LockFile.LayerLock layer) {
    Map<String, Fact> facts = facts(layer.pins());
    Map<String, String> parameters = layer.parameters();
    parameters.forEach(
        (name, value) -> facts.put("parameter " + name, new Fact(value.replace('\n', ' '), "")));
    for (SourcePin pin : layer.refs().values()) {
      pin.tags().forEach((tag, object) -> facts.put("tag " + tag, new Fact(object, "")));
    }
    if (!layer.sources().isEmpty()) {
      facts.put("source", new Fact(String.join(", ", layer.sources()), ""));
    }
    return facts;
  }

  private static Map<String, Fact> facts(List<Pin> pins) {
    Map<String, Fact> facts = new TreeMap<>();
    for (Pin pin : pins) {
      facts.merge(
          (pin.kind() == Pin.Kind.KEY ? "key of " : "") + pin.name(),
          new Fact(pin.version(), pin.sha256().hex()),
          (first, second) ->
              new Fact(first.shown() + ", " + second.shown(), first.hash() + second.hash()));
    }
    return facts;
  }

  private static void compare(
      String owner, Map<String, Fact> before, Map<String, Fact> after, List<String> lines) {
    Set<String> names = new TreeSet<>(before.keySet());
    names.addAll(after.keySet());
    for (String name : names) {
      Fact old = before.get(name);
      Fact now = after.get(name);
      if (old == null) {
        lines.add(owner + ": added " + name + " " + requireNonNull(now).shown());
      } else if (now == null) {
        lines.add(owner + ": removed " + name + " " + old.shown());
      } else if (!old.equals(now)) {
        String shown =
            old.shown().equals(now.shown()) ? "another file of that version" : now.shown();
        lines.add("%s: %s %s -> %s".formatted(owner, name, old.shown(), shown));
      }
    }
  }
}
