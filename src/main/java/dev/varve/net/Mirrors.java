package dev.varve.net;

import dev.varve.InputException;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Other addresses to fetch from. Layers, keys and locks always hold the original ones. */
public record Mirrors(List<Rule> rules) {
  public static final Mirrors NONE = new Mirrors(List.of());

  private static final Pattern RULE = Pattern.compile("([a-z+]+://[^=\\s]+)=([a-z]+:/\\S+)");

  /** Addresses that begin with {@code from} are fetched from {@code to}. */
  public record Rule(String from, String to) {}

  public Mirrors {
    rules = List.copyOf(rules);
  }

  public static Mirrors parse(List<String> fromEqualsTo) {
    return new Mirrors(fromEqualsTo.stream().map(Mirrors::rule).toList());
  }

  private static Rule rule(String text) {
    Matcher rule = RULE.matcher(text);
    if (!rule.matches()) {
      throw new InputException(
          "--mirror '%s': expected FROM=TO with two URLs, like %s"
              .formatted(text, "https://example.org/rocm=https://mirror.example.org/rocm"));
    }
    return new Rule(rule.group(1).replaceFirst("/$", ""), rule.group(2).replaceFirst("/$", ""));
  }

  /** Where to fetch {@code url} from. The longest matching prefix wins. */
  public String apply(String url) {
    return replacePrefix(url, Rule::from, Rule::to);
  }

  /** The original address of something that a tool found at a mirror. */
  public String revert(String mirroredUrl) {
    return replacePrefix(mirroredUrl, Rule::to, Rule::from);
  }

  private String replacePrefix(
      String url, Function<Rule, String> prefix, Function<Rule, String> replacement) {
    return rules.stream()
        .filter(rule -> isBelow(url, prefix.apply(rule)))
        .max(Comparator.comparingInt(rule -> prefix.apply(rule).length()))
        .map(rule -> replacement.apply(rule) + url.substring(prefix.apply(rule).length()))
        .orElse(url);
  }

  /** Compares whole path segments, so that a rule for /7.1 leaves /7.14 alone. */
  private static boolean isBelow(String url, String prefix) {
    return (url + "/").startsWith(prefix.endsWith("/") ? prefix : prefix + "/");
  }
}
