package dev.varve.recipe.plan;

import static java.util.stream.Collectors.joining;

import dev.varve.format.oci.Digest;
import dev.varve.recipe.plan.KeyInput.Kind;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Explains a cache miss by the difference between a layer's key and an earlier one. */
public record KeyDiff(Key earlier, Key now) {
  private static final int REASONS_SHOWN = 3;
  private static final int LONGEST_VALUE_SHOWN = 60;

  /** Empty if the keys are the same. */
  public Optional<String> reason() {
    if (now.format() != earlier.format()) {
      return Optional.of("this version of Varve builds it differently");
    }
    List<String> changes = new ArrayList<>(inputChanges());
    changes.addAll(needChanges());
    return summary(changes).or(() -> summary(newRevisions()));
  }

  /** As {@link #reason}, for a layer whose needs are not built yet. */
  public Optional<String> ownReason() {
    return summary(inputChanges()).or(() -> summary(newRevisions()));
  }

  /** A revision also comes and goes with the user's own changes, which then explain more. */
  private List<String> newRevisions() {
    return Stream.of(Revision.values())
        .filter(
            revision -> now.get(revision.input()) != null && earlier.get(revision.input()) == null)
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

  private List<String> inputChanges() {
    List<KeyInput> changed =
        Stream.concat(now.inputs().keySet().stream(), earlier.inputs().keySet().stream())
            .sorted()
            .distinct()
            .map(KeyInput::parse)
            .filter(input -> !Objects.equals(now.get(input), earlier.get(input)))
            .filter(input -> input.kind() != Kind.REVISION || isInBoth(input))
            .toList();
    // What a user turned comes before what followed from it.
    List<KeyInput> causes =
        changed.stream()
            .filter(input -> input.kind() == Kind.PARAMETER || input.kind() == Kind.TARGETS)
            .toList();
    Stream<KeyInput> files = changed.stream().filter(input -> input.kind() == Kind.SOURCE);
    Stream<KeyInput> told =
        causes.isEmpty()
            ? Stream.concat(files, changed.stream())
            : Stream.concat(causes.stream(), files);
    return told.distinct().map(this::describe).toList();
  }

  private boolean isInBoth(KeyInput input) {
    return now.get(input) != null && earlier.get(input) != null;
  }

  private String describe(KeyInput input) {
    String before = earlier.get(input);
    String after = now.get(input);
    if (before == null || after == null) {
      return input.label() + (before == null ? " was added" : " was removed");
    }
    if (input.kind() == Kind.PIN) {
      return input.label()
          + " changed from "
          + before.split(" ", 2)[0]
          + " to "
          + after.split(" ", 2)[0];
    }
    boolean readable =
        input.kind() != Kind.SOURCE
            && Math.max(before.length(), after.length()) <= LONGEST_VALUE_SHOWN;
    return readable
        ? "%s changed from '%s' to '%s'".formatted(input.label(), before, after).replace('\n', ' ')
        : input.label() + " changed";
  }

  private List<String> needChanges() {
    if (now.contents().equals(earlier.contents())) {
      return List.of();
    }
    Map<String, Digest> before = new LinkedHashMap<>();
    earlier.needs().forEach(need -> before.put(need.name(), need.content()));
    List<String> changes = new ArrayList<>();
    for (Key.Need need : now.needs()) {
      Digest content = before.remove(need.name());
      if (content == null) {
        changes.add("it now sees " + need.name());
      } else if (!content.equals(need.content())) {
        changes.add(need.name() + " changed");
      }
    }
    before.keySet().forEach(name -> changes.add("it no longer sees " + name));
    return changes.isEmpty() ? List.of("its needs changed order") : changes;
  }
}
