package dev.varve.recipe.plan;

import com.google.common.collect.Maps;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.recipe.Pin;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A cache key: everything that a layer is a function of. {@link KeyDiff} explains a miss.
 *
 * @param inputs by the stored spelling of each {@link KeyInput}
 * @param needs the layers in the container, lowest first; their names are not part of the digest
 */
public record Key(int format, SortedMap<String, String> inputs, List<Need> needs) {
  /**
   * Raising it empties every cache. A change that concerns only some layers is a {@link Revision}.
   */
  public static final int FORMAT = 1;

  /** A layer below, or the base. */
  public record Need(String name, Digest content) {}

  private record Hashed(int format, SortedMap<String, String> inputs, List<Digest> needs) {}

  public static Key of(Map<KeyInput, String> inputs, List<Need> needs) {
    return new Key(FORMAT, KeyInput.stored(inputs), needs);
  }

  public @Nullable String get(KeyInput input) {
    return inputs.get(input.stored());
  }

  /** This key with other values for some inputs. */
  public Key with(Map<KeyInput, String> values) {
    SortedMap<String, String> all = new TreeMap<>(inputs);
    all.putAll(KeyInput.stored(values));
    return new Key(format, all, needs);
  }

  public Digest digest() {
    return Digest.of(Json.bytes(new Hashed(format, inputs, contents())));
  }

  /** The key of the same layer with its packages pinned. */
  public Key pinned(List<Pin> pins) {
    Map<KeyInput, String> more = new HashMap<>();
    for (Pin pin : pins) {
      String how = pin.python() == null ? "" : " as " + Digest.of(Json.bytes(pin.python())).brief();
      String text = pin.version() + " (" + pin.sha256().hex() + ")" + how;
      more.merge(KeyInput.Kind.PIN.of(pin.name()), text, (first, second) -> first + ", " + second);
    }
    return with(more);
  }

  public Key withoutParameters() {
    return without(input -> input.kind() == KeyInput.Kind.PARAMETER);
  }

  /** The key that this layer had before a {@link Revision}, and all later ones. */
  public Key before(Revision first) {
    Set<KeyInput> later =
        Stream.of(Revision.values())
            .filter(change -> change.compareTo(first) >= 0)
            .map(Revision::input)
            .collect(Collectors.toSet());
    return without(later::contains);
  }

  private Key without(Predicate<KeyInput> dropped) {
    return new Key(
        format,
        new TreeMap<>(Maps.filterKeys(inputs, name -> !dropped.test(KeyInput.parse(name)))),
        needs);
  }

  List<Digest> contents() {
    return needs.stream().map(Need::content).toList();
  }
}
