package dev.varve.format.tar;

import dev.varve.InputException;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Translates globs to regular expressions, which are to be compiled with {@code DOTALL}. */
public enum GlobDialect {
  /** One component of {@link Globs}. In brackets, a backslash and a leading {@code ]} are plain. */
  COMPONENT("\\*{2,}", "[!^]", ".[^\\]]*", "."),
  /** A rule of {@code .dockerignore}. Brackets may hold escapes, and may match a slash. */
  DOCKERIGNORE("\\*\\*/?", "\\^", "(?:\\\\.|[^\\]\\\\])+", "\\\\?.");

  private final Pattern token;
  private final Pattern range;

  GlobDialect(String stars, String not, String set, String member) {
    String tokens = "(?<stars>%s)|\\[(?<not>%s)?+(?<set>%s)]|\\\\?.".formatted(stars, not, set);
    this.token = Pattern.compile(tokens, Pattern.DOTALL);
    this.range = Pattern.compile("(%1$s)(?:-(%1$s))?".formatted(member), Pattern.DOTALL);
  }

  /** {@code refusal} makes the error for a malformed glob, given what is wrong with it. */
  public String regex(String glob, Function<String, InputException> refusal) {
    StringBuilder regex = new StringBuilder();
    for (Matcher next = token.matcher(glob); next.find(); ) {
      if (next.group("stars") != null) {
        regex.append(this == DOCKERIGNORE && next.end() < glob.length() ? "(?:.*/)?" : ".*");
      } else if (next.group("set") != null) {
        regex
            .append(this == COMPONENT ? "(?!/)[" : "[")
            .append(next.group("not") == null ? "" : "^");
        regex.append(ranges(next.group("set"), refusal)).append(']');
      } else {
        regex.append(
            switch (next.group()) {
              case "*" -> "[^/]*";
              case "?" -> "[^/]";
              case "[" -> throw refusal.apply("a '[' is never closed; write \\[ for a literal one");
              case "\\" ->
                  throw refusal.apply(
                      "a backslash has nothing after it; write \\\\ for a literal one");
              default -> "\\x{%x}".formatted(unescape(next.group()));
            });
      }
    }
    return regex.toString();
  }

  /** Spells members as code points, since Java gives more of them a meaning than globs do. */
  private String ranges(String set, Function<String, InputException> refusal) {
    StringBuilder regex = new StringBuilder();
    for (Matcher next = range.matcher(set); next.find(); ) {
      int low = unescape(next.group(1));
      int high = next.group(2) == null ? low : unescape(next.group(2));
      if (high < low) {
        throw refusal.apply("a range runs backwards; put its lower end first");
      }
      regex.append("\\x{%x}-\\x{%x}".formatted(low, high));
    }
    return regex.toString();
  }

  private static int unescape(String character) {
    return character.codePointBefore(character.length());
  }
}
