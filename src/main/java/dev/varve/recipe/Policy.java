package dev.varve.recipe;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Which findings of the image check are allowed, and whether warnings fail the build as errors do.
 *
 * @param strict whether a warning that is not allowed fails the build
 */
public record Policy(boolean strict, List<Allowed> allowed) {
  /**
   * An item of {@code allow}: {@code KIND}, or {@code KIND:SUBJECT} in which {@code *} stands for
   * any text.
   */
  public record Allowed(FindingKind kind, String subject) {

    boolean covers(String found) {
      String regex =
          Splitter.on('*').splitToStream(subject).map(Pattern::quote).collect(joining(".*"));
      return Pattern.compile(regex, Pattern.DOTALL).matcher(found).matches();
    }
  }

  public boolean allows(FindingKind kind, String subject) {
    return allowed.stream().anyMatch(item -> item.kind() == kind && item.covers(subject));
  }
}
