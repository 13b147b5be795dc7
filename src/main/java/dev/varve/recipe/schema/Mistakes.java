package dev.varve.recipe.schema;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.varve.InputException;
import dev.varve.recipe.Os;
import dev.varve.recipe.Position;
import dev.varve.recipe.expr.Items;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.expr.Value;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds all the mistakes of an image file. Its readers stop at the first, so the faulty value is
 * taken out, and the rest is read again.
 *
 * @param tree what the file holds
 */
public record Mistakes(Value tree, Reader reader) {
  private static final int MOST = 20;

  /** A list's item or a mapping's key within a layer's key. What lies deeper goes with that. */
  private static final int DEEPEST = 4;

  /** What takes the place of a faulty value whose absence would be a mistake too. */
  private static final Map<String, String> STAND_INS =
      Map.of("base", "bootstrap:trixie", "targets", "gfx90a");

  /** Throws a tree's first mistake. */
  public interface Reader {
    void read(Value tree, Optional<Os> system) throws IOException;
  }

  /** An error with a line for {@code first} and for each other mistake, in the file's order. */
  public InputException all(InputException first, Optional<Os> system) {
    List<Position.Mistake> found = new ArrayList<>();
    Value rest = tree;
    Optional<Position.Mistake> next =
        mistakeOf(rest, system).filter(one -> Objects.equals(one.getMessage(), first.getMessage()));
    while (next.isPresent() && found.size() < MOST) {
      Position.Mistake mistake = next.get();
      found.add(mistake);
      next = Optional.empty();
      for (Value smaller : without(rest, mistake.position(), List.of()).toList()) {
        Optional<Position.Mistake> then = mistakeOf(smaller, system);
        if (then.filter(other -> Objects.equals(other.getMessage(), mistake.getMessage()))
            .isEmpty()) {
          rest = smaller;
          next = then;
          break;
        }
      }
    }
    found.sort(Comparator.comparingInt(mistake -> mistake.position().line()));
    return found.size() < 2
        ? first
        : new InputException(
            found.size()
                + " mistakes:"
                + found.stream().map(one -> "\n  " + one.getMessage()).collect(joining()));
  }

  private Optional<Position.Mistake> mistakeOf(Value text, Optional<Os> system) {
    try {
      reader.read(text, system);
    } catch (Position.Mistake mistake) {
      return Optional.of(mistake);
    } catch (IOException | InputException elsewhere) {
      // It is met again once the others are mended.
    }
    return Optional.empty();
  }

  /** A value, each time without one of the parts that reach a place, the smallest first. */
  private static Stream<Value> without(Value value, Position place, List<String> path) {
    if (value instanceof Items list) {
      return IntStream.range(0, list.items().size())
          .boxed()
          .flatMap(
              i ->
                  replacements(list.items().get(i), place, path, "")
                      .map(
                          other -> {
                            List<Value> items = new ArrayList<>(list.items());
                            other.ifPresentOrElse(
                                item -> items.set(i, item), () -> items.remove((int) i));
                            return new Items(items, list.origin());
                          }));
    }
    if (value instanceof Table table) {
      return table.entries().entrySet().stream()
          .flatMap(
              entry ->
                  replacements(entry.getValue(), place, path, entry.getKey())
                      .map(
                          other -> {
                            Map<String, Value> entries = new LinkedHashMap<>(table.entries());
                            entries.compute(entry.getKey(), (key, old) -> other.orElse(null));
                            return new Table(entries, table.origin());
                          }));
    }
    return Stream.empty();
  }

  private static Stream<Optional<Value>> replacements(
      Value part, Position place, List<String> above, String key) {
    List<String> path = Stream.concat(above.stream(), Stream.of(key)).toList();
    // Other values refer to parameters and to the names of layers, so those must stay.
    if (!reaches(part, place)
        || path.size() > DEEPEST
        || key.equals("parameters")
        || (path.size() == 3 && key.equals("name"))) {
      return Stream.empty();
    }
    boolean whole = path.size() == 1 && STAND_INS.containsKey(key);
    Stream<Optional<Value>> inner =
        whole ? Stream.empty() : without(part, place, path).map(Optional::of);
    if (path.equals(List.of("layers", ""))) {
      Table layer =
          part instanceof Table table ? table : new Table(Map.of("uses", part), part.origin());
      Optional<Value> name = layer.get("name").or(() -> layer.get("uses"));
      return Stream.concat(
          inner, Stream.of(name.map(text -> new Table(Map.of("name", text), part.origin()))));
    }
    return key.equals("layers") || key.equals("uses")
        ? inner
        : Stream.concat(
            inner,
            Stream.of(
                whole
                    ? Optional.of(new Scalar(requireNonNull(STAND_INS.get(key)), part.origin()))
                    : Optional.empty()));
  }

  private static boolean reaches(Value value, Position place) {
    Collection<Value> parts =
        value instanceof Items list
            ? list.items()
            : value instanceof Table table ? table.entries().values() : List.of();
    return value.origin().position().equals(place)
        || parts.stream().anyMatch(part -> reaches(part, place));
  }
}
