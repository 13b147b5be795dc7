package dev.varve.storage.net;

import dev.varve.InputException;
import dev.varve.format.url.Url;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The URL rewrite rules of {@code --mirror}. Layers, keys and locks always hold the original ones.
 */
public record Mirrors(List<Rule> rules) {
  public static final Mirrors NONE = new Mirrors(List.of());

  private static final Pattern RULE = Pattern.compile("([a-z+]+://[^=\\s]+)=([a-z]+:/\\S+)");

  /** Addresses that begin with {@code from} are fetched from {@code to}. */
  public record Rule(String from, String to) {
    public Rule {
      from = Url.redact(from);
      to = Url.of(to).withCredentials();
    }
  }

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
              .formatted(
                  Url.mask(text), "https://example.org/rocm=https://mirror.example.org/rocm"));
    }
    return new Rule(rule.group(1).replaceFirst("/$", ""), rule.group(2).replaceFirst("/$", ""));
  }

  /**
   * Where to fetch {@code url} from. The longest prefix wins, and a mirror has its own credentials.
   */
  public String apply(String url) {
    return replacePrefix(Url.of(url), Rule::from, Rule::to).orElse(url);
  }

  /** The original address, without credentials, of something that a tool found. */
  public String revert(String mirroredUrl) {
    // Some tools print a mirror's password, some mask it and some drop it.
    Url found = Url.of(mirroredUrl);
    return replacePrefix(found, rule -> Url.redact(rule.to()), Rule::from).orElse(found.toString());
  }

  private Optional<String> replacePrefix(
      Url url, Function<Rule, String> prefix, Function<Rule, String> replacement) {
    return rules.stream()
        .filter(rule -> url.isBelow(Url.of(prefix.apply(rule))))
        .max(Comparator.comparingInt(rule -> prefix.apply(rule).length()))
        .map(
            rule ->
                replacement.apply(rule) + url.toString().substring(prefix.apply(rule).length()));
  }
}
