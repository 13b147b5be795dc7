package dev.varve.recipe.dockerfile;

import com.google.common.base.CharMatcher;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The lines that follow {@code <<NAME}.
 *
 * @param expands whether its name is written without quotes
 * @param dropsTabs whether it began with {@code <<-}
 */
public record Heredoc(String name, boolean expands, boolean dropsTabs, String lines) {
  private static final String QUOTED = "'([^']*+)'|\"((?:\\\\.|[^\"\\\\])*+)\"";
  private static final Pattern WORD =
      Pattern.compile(
          "(?:<<[ \\t\\r]*+|"
              + QUOTED
              + "|\\\\.?|\\$\\{[^}]*+}|[^\\s'\"\\\\])++|(?<unclosed>['\"])",
          Pattern.DOTALL);
  private static final Pattern QUOTING = Pattern.compile(QUOTED + "|\\\\(.?)");
  private static final Pattern OPENING = Pattern.compile("\\d*<<(-?)\\s*([^<]+)");

  /** Those that a line opens, as yet with no lines. */
  static List<Heredoc> openedBy(String line) {
    List<Heredoc> all = new ArrayList<>();
    for (Matcher word = WORD.matcher(line); word.find(); ) {
      if (word.group("unclosed") != null) {
        return List.of();
      }
      opening(word.group()).ifPresent(all::add);
    }
    return all;
  }

  /** The one that a word opens, if it is such a word. */
  public static Optional<Heredoc> opening(String word) {
    Matcher opening = OPENING.matcher(word);
    if (!opening.matches() || WORD.matcher(opening.group(2)).results().count() != 1) {
      return Optional.empty();
    }
    String written = opening.group(2).strip();
    String name =
        QUOTING
            .matcher(written)
            .replaceAll(part -> part.group(1) != null ? "$1" : part.group(2) != null ? "$2" : "$3");
    boolean quoted = QUOTING.matcher(written).results().anyMatch(part -> part.group(3) == null);
    return Optional.of(new Heredoc(name, !quoted, !opening.group(1).isEmpty(), ""))
        .filter(any -> !name.isEmpty());
  }

  boolean endsAt(String line) {
    return (dropsTabs ? CharMatcher.is('\t').trimLeadingFrom(line) : line).equals(name);
  }

  public String content() {
    return dropsTabs ? lines.replaceAll("(?md)^\\t+", "") : lines;
  }

  /** What follows the line that opened it. */
  public String asWritten() {
    return "\n" + lines + name;
  }
}
