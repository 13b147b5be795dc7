package dev.varve.plan;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.collect.Maps;
import dev.varve.oci.Digest;
import dev.varve.oci.Json;
import dev.varve.recipe.Pin;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a layer is a function of, by name. Two keys explain a rebuild by their
 * difference.
 *
 * @param needs the layers in the container, lowest first; their names are not part of the digest
 */
public record Key(
    @JsonProperty("format") int format,
    @JsonProperty("inputs") SortedMap<String, String> inputs,
    @JsonProperty("needs") List<Need> needs) {
  /**
   * Raising it empties every cache. A change that concerns only some layers is a {@link Revision}.
   */
  public static final int FORMAT = 1;

  private static final int REASONS_SHOWN = 3;
  private static final int LONGEST_VALUE_SHOWN = 60;

  /** A layer below, or the base. */
  public record Need(@JsonProperty("name") String name, @JsonProperty("content") Digest content) {}

  private record Hashed(
      @JsonProperty("format") int format,
      @JsonProperty("inputs") SortedMap<String, String> inputs,
      @JsonProperty("needs") List<Digest> needs) {}

  public Digest digest() {
    return Digest.of(Json.bytes(new Hashed(format, inputs, contents())));
  }

  /** The key of the same layer with its packages pinned. */
  public Key pinned(List<Pin> pins) {
    SortedMap<String, String> more = new TreeMap<>(inputs);
    for (Pin pin : pins) {
      more.merge(
          "locked " + pin.name(),
          pin.version() + " (" + pin.sha256().hex() + ")",
          (first, second) -> first + ", " + second);
    }
    return new Key(format, more, needs);
  }

  /** The key that this layer had before any {@link Revision}. */
  public Key unrevised() {
    return new Key(
        format,
        new TreeMap<>(Maps.filterKeys(inputs, name -> Revision.ofInput(name).isEmpty())),
        needs);
  }

  /** Why this key misses where {@code earlier} was built; empty if they are the same. */
  public Optional<String> changeSince(Key earlier) {
    if (format != earlier.format) {
      return Optional.of("this version of Varve builds it differently");
    }
    List<String> changes = new ArrayList<>(inputChanges(earlier));
    changes.addAll(needChanges(earlier));
    return summary(changes).or(() -> summary(revisionsSince(earlier)));
  }

  /** As {@link #changeSince}, for a layer whose needs are not built yet. */
  public Optional<String> ownChangeSince(Key earlier) {
    return summary(inputChanges(earlier)).or(() -> summary(revisionsSince(earlier)));
  }

  /** A revision also comes and goes with the user's own changes, which then explain more. */
  private List<String> revisionsSince(Key earlier) {
    return Stream.of(Revision.values())
        .filter(
            revision ->
                inputs.containsKey(revision.input())
                    && !earlier.inputs.containsKey(revision.input()))
        .map(Revision::reason)
        .toList();
  }

  private static Optional<String> summary(List<String> changes) {
    if (changes.isEmpty()) {
      return Optional.empty();
    }
    String shown = changes.stream().limit(REASONS_SHOWN).collect(joining("; "));
    return Optional.of(
        changes.size() > REASONS_SHOWN
            ? shown + "; and " + (changes.size() - REASONS_SHOWN) + " more"
            : shown);
  }

  private List<String> inputChanges(Key earlier) {
    Set<String> names = new TreeSet<>(inputs.keySet());
    names.addAll(earlier.inputs.keySet());
    List<String> changed =
        names.stream()
            .filter(name -> !Objects.equals(inputs.get(name), earlier.inputs.get(name)))
            .filter(
                name ->
                    Revision.ofInput(name).isEmpty()
                        || (inputs.containsKey(name) && earlier.inputs.containsKey(name)))
            .toList();
    // What a user turned comes before what followed from it.
    List<String> causes =
        changed.stream()
            .filter(name -> name.startsWith("parameter ") || name.equals("targets"))
            .toList();
    List<String> files = changed.stream().filter(name -> name.startsWith("source ")).toList();
    List<String> told =
        causes.isEmpty()
            ? Stream.concat(files.stream(), changed.stream()).distinct().toList()
            : Stream.concat(causes.stream(), files.stream()).toList();
    return told.stream()
        .map(name -> describe(name, earlier.inputs.get(name), inputs.get(name)))
        .toList();
  }

  private static String describe(String name, @Nullable String before, @Nullable String now) {
    if (before == null) {
      return name + " was added";
    }
    if (now == null) {
      return name + " was removed";
    }
    if (name.startsWith("locked ")) {
      return name + " changed from " + before.split(" ", 2)[0] + " to " + now.split(" ", 2)[0];
    }
    boolean readable =
        !name.startsWith("source ")
            && Stream.of(before, now).allMatch(value -> value.length() <= LONGEST_VALUE_SHOWN);
    return readable
        ? "%s changed from '%s' to '%s'".formatted(name, before, now).replace('\n', ' ')
        : name + " changed";
  }

  private List<String> needChanges(Key earlier) {
    if (contents().equals(earlier.contents())) {
      return List.of();
    }
    Map<String, Digest> before = new LinkedHashMap<>();
    earlier.needs.forEach(need -> before.put(need.name, need.content));
    List<String> changes = new ArrayList<>();
    for (Need need : needs) {
      Digest content = before.remove(need.name);
      if (content == null) {
        changes.add("it now sees " + need.name);
      } else if (!content.equals(need.content)) {
        changes.add(need.name + " changed");
      }
    }
    before.keySet().forEach(name -> changes.add("it no longer sees " + name));
    return changes.isEmpty() ? List.of("its needs changed order") : changes;
  }

  private List<Digest> contents() {
    return needs.stream().map(Need::content).toList();
  }
}
