package dev.varve.tool.init.knowledge;

import dev.varve.tool.init.cmake.Truth;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Recognises a dependency by any of the names that build files and sources have for it. */
public final class Catalog {
  private static final Entries ENTRIES = Toml.resource(Entries.class, "dependencies.toml");

  private record Entries(Pattern present, Pattern absent, Map<String, Dependency> known) {}

  private final Map<String, Pattern> patterns = new TreeMap<>();
  private final Map<String, List<String>> answers = new HashMap<>();

  public Catalog() {
    ENTRIES
        .known()
        .forEach(
            (key, entry) ->
                patterns.put(key, Pattern.compile(entry.names().isEmpty() ? key : entry.names())));
  }

  public static Dependency get(String key) {
    return Objects.requireNonNull(ENTRIES.known().get(key), key);
  }

  /** A part of ROCm that Debian has not packaged. */
  public static boolean isVendorOnly(String key) {
    return get(key).rocm() && get(key).packages().isEmpty();
  }

  /** The keys of those that go by this name, as {@code roc::hipblas} or {@code libz.so} do. */
  public List<String> keys(String name) {
    return answers.computeIfAbsent(
        name,
        asked ->
            patterns.entrySet().stream()
                .filter(entry -> stems(asked).anyMatch(entry.getValue().asMatchPredicate()))
                .map(Map.Entry::getKey)
                .toList());
  }

  /** Whether a recipe from {@code init} would have it, if a project asked. */
  public Truth provides(String name) {
    if (stems(name).anyMatch(ENTRIES.absent().asMatchPredicate())) {
      return Truth.NO;
    }
    boolean present = stems(name).anyMatch(ENTRIES.present().asMatchPredicate());
    return present || !keys(name).isEmpty() ? Truth.YES : Truth.MAYBE;
  }

  public boolean isRocm(String name) {
    return name.matches("(?i)hip|hipcc|(lib)?amdhip64.*|hip/.*|hsa-runtime64")
        || keys(name).stream().anyMatch(key -> get(key).rocm());
  }

  private static Stream<String> stems(String name) {
    return Stream.of(name.toLowerCase(Locale.ROOT).split("::|/", -1))
        .map(part -> part.replaceFirst("^(-l|lib)", "").replaceFirst("\\.(so|a|h|hpp)\\b.*", ""));
  }
}
