package dev.varve.source;

import static com.google.common.io.Files.simplifyPath;

import com.google.common.base.CharMatcher;
import dev.varve.InputException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;

/**
 * Rules in the language of {@code .dockerignore}, as <a
 * href="https://github.com/moby/patternmatcher">Docker's matcher</a> reads it: each is anchored at
 * the top, and the last that matches a path or one of its folders decides.
 */
final class IgnoreRules {
  private static final String SPECIAL = "*?[\\";
  private static final Pattern TOKEN =
      Pattern.compile("\\*\\*/?|\\\\.|\\[(?:\\\\.|[^\\]\\\\])+]|.", Pattern.DOTALL);
  private static final Pattern MEMBER = Pattern.compile("\\\\?.", Pattern.DOTALL);

  /** {@code stem} is the text that every match begins with. */
  private record Rule(boolean keeps, String stem, Pattern pathOrBelow) {}

  private final List<Rule> rules;

  private IgnoreRules(List<Rule> rules) {
    this.rules = rules;
  }

  /** Reads one rule from each line; {@code where} names their origin in errors. */
  static IgnoreRules parse(List<String> lines, String where) {
    return new IgnoreRules(
        lines.stream()
            .filter(line -> !line.startsWith("#") && !line.isBlank())
            .map(line -> rule(line.strip(), where))
            .toList());
  }

  IgnoreRules then(IgnoreRules later) {
    return new IgnoreRules(Stream.concat(rules.stream(), later.rules.stream()).toList());
  }

  boolean ignores(String path) {
    for (int i = rules.size() - 1; i >= 0; i--) {
      if (rules.get(i).pathOrBelow.matcher(path).matches()) {
        return !rules.get(i).keeps;
      }
    }
    return false;
  }

  /** Whether an exception might bring back something inside an ignored folder. */
  boolean mayKeepInside(String folder) {
    String inside = folder + "/";
    return rules.stream()
        .anyMatch(
            rule -> rule.keeps && (inside.startsWith(rule.stem) || rule.stem.startsWith(inside)));
  }

  private static Rule rule(String line, String where) {
    boolean keeps = line.startsWith("!");
    String text = keeps ? line.substring(1).strip() : line;
    if (text.isEmpty()) {
      throw new InputException(where + ": the rule '!' needs a path after it");
    }
    String glob = simplifyPath(text).replaceFirst("^/", "");
    try {
      Pattern pattern = Pattern.compile(regex(glob) + "(?:/.*)?", Pattern.DOTALL);
      return new Rule(keeps, stem(glob), pattern);
    } catch (PatternSyntaxException e) {
      throw new InputException(
          "%s: the rule '%s' has a bad [...] or ends in a backslash; write \\[ for a plain bracket"
              .formatted(where, line),
          e);
    }
  }

  private static String stem(String glob) {
    int special = CharMatcher.anyOf(SPECIAL).indexIn(glob);
    return special < 0 ? glob : glob.substring(0, special);
  }

  private static String regex(String glob) {
    // Docker takes **text for any path that ends so, though elsewhere ** stands for whole folders.
    if (glob.matches("\\*\\*[^/*?\\[\\\\][^*?\\[\\\\]*")) {
      return ".*" + Pattern.quote(glob.substring(2));
    }
    StringBuilder regex = new StringBuilder();
    for (Matcher tokens = TOKEN.matcher(glob); tokens.find(); ) {
      String token = tokens.group();
      regex.append(
          switch (token) {
            case "**", "**/" -> tokens.end() == glob.length() ? ".*" : "(?:.*/)?";
            case "*" -> "[^/]*";
            case "?" -> "[^/]";
            case "[", "\\" -> throw new PatternSyntaxException("unfinished", glob, tokens.start());
            default -> token.startsWith("[") ? oneOf(token) : Pattern.quote(unescape(token));
          });
    }
    return regex.toString();
  }

  private static String unescape(String character) {
    return character.startsWith("\\") ? character.substring(1) : character;
  }

  /** Spells out the members of {@code [...]}, since Java gives more of them a meaning than Go. */
  private static String oneOf(String token) {
    boolean negated = token.startsWith("[^");
    String members = token.substring(negated ? 2 : 1, token.length() - 1);
    String spelled =
        MEMBER
            .matcher(members)
            .replaceAll(
                member ->
                    member.group().equals("-")
                        ? "-"
                        : "\\\\x{"
                            + Integer.toHexString(unescape(member.group()).codePointAt(0))
                            + "}");
    return (negated ? "[^" : "[") + spelled + "]";
  }
}
