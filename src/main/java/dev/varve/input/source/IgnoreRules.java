package dev.varve.input.source;

import static com.google.common.io.Files.simplifyPath;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import dev.varve.InputException;
import dev.varve.format.tar.GlobDialect;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Rules in the language of {@code .dockerignore}, as <a
 * href="https://github.com/moby/patternmatcher">Docker's matcher</a> reads it: each is anchored at
 * the top, and the last that matches a path or one of its folders decides.
 */
public record IgnoreRules(List<Rule> rules) {
  private static final String SPECIAL = "*?[\\";

  /** {@code stem} is the text that every match begins with. */
  record Rule(boolean keeps, String stem, Pattern pathOrBelow) {}

  /** Reads one rule from each line; {@code where} names their origin in errors. */
  public static IgnoreRules parse(List<String> lines, String where) {
    return new IgnoreRules(
        lines.stream()
            .filter(line -> !line.startsWith("#") && !line.isBlank())
            .map(line -> rule(line.strip(), where))
            .toList());
  }

  static List<String> lines(Path file) throws IOException {
    return new String(Files.readAllBytes(file), UTF_8).replaceFirst("^\uFEFF", "").lines().toList();
  }

  IgnoreRules then(IgnoreRules later) {
    return new IgnoreRules(Stream.concat(rules.stream(), later.rules.stream()).toList());
  }

  public boolean ignores(String path) {
    return decides(path).orElse(false);
  }

  /** Whether they ignore a path; empty if none of them matches it. */
  Optional<Boolean> decides(String path) {
    for (int i = rules.size() - 1; i >= 0; i--) {
      if (rules.get(i).pathOrBelow.matcher(path).matches()) {
        return Optional.of(!rules.get(i).keeps);
      }
    }
    return Optional.empty();
  }

  /**
   * These rules, for a folder that is wanted. Those that would leave it out stay only if an
   * exception names some of it.
   */
  IgnoreRules sparing(String folder) {
    boolean chosen =
        rules.stream().anyMatch(rule -> rule.keeps && rule.stem.startsWith(folder + "/"));
    return chosen || !ignores(folder)
        ? this
        : new IgnoreRules(
            rules.stream().filter(rule -> !rule.pathOrBelow.matcher(folder).matches()).toList());
  }

  /** Whether an exception might bring back something inside an ignored folder. */
  public boolean mayKeepInside(String folder) {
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
    String refusal =
        "%s: the rule '%s' has a bad [...] or ends in a backslash; write \\[ for a plain bracket"
            .formatted(where, line);
    // Docker takes **text for any path that ends so, though elsewhere ** stands for whole folders.
    String regex =
        glob.matches("\\*\\*[^/*?\\[\\\\][^*?\\[\\\\]*")
            ? ".*" + Pattern.quote(glob.substring(2))
            : GlobDialect.DOCKERIGNORE.regex(glob, why -> new InputException(refusal));
    return new Rule(keeps, stem(glob), Pattern.compile(regex + "(?:/.*)?", Pattern.DOTALL));
  }

  private static String stem(String glob) {
    int special = CharMatcher.anyOf(SPECIAL).indexIn(glob);
    return special < 0 ? glob : glob.substring(0, special);
  }
}
