package dev.varve.recipe;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * What an image file says of the findings about its image.
 *
 * @param strict whether one that is not allowed fails the build
 */
public record Policy(boolean strict, List<Allowed> allowed) {
  /**
   * An item of {@code allow}: {@code KIND}, or {@code KIND:SUBJECT} in which {@code *} stands for
   * any text.
   */
  public record Allowed(FindingKind kind, String subject) {
    static Allowed read(Text item) {
      String[] words = item.text().split(":", 2);
      Map<String, FindingKind> kinds =
          Maps.uniqueIndex(List.of(FindingKind.values()), FindingKind::toString);
      String kind = item.with(words[0].strip()).oneOf(List.copyOf(kinds.keySet()));
      return new Allowed(
          requireNonNull(kinds.get(kind)), words.length == 1 ? "*" : words[1].strip());
    }

    boolean covers(String found) {
      String regex =
          Splitter.on('*').splitToStream(subject).map(Pattern::quote).collect(joining(".*"));
      return Pattern.compile(regex, Pattern.DOTALL).matcher(found).matches();
    }
  }

  static Policy read(Table image) {
    return new Policy(
        image.flag("strict", false), image.texts("allow").stream().map(Allowed::read).toList());
  }

  public boolean allows(FindingKind kind, String subject) {
    return allowed.stream().anyMatch(item -> item.kind() == kind && item.covers(subject));
  }
}
