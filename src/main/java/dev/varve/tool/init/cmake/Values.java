package dev.varve.tool.init.cmake;

import com.google.common.base.Splitter;
import com.google.common.collect.Comparators;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** CMake's values, which are all text. In a dry run a part of one may be unknown. */
public final class Values {
  /** Stands for text that only a real run would have. */
  public static final String UNKNOWN = "\uFFFD";

  private static final Pattern VERSION_PART = Pattern.compile("\\G(\\d+)\\.?");

  /** Java's matcher recurses once for each repetition of a group. */
  private static final int MAX_MATCHED = 1000;

  private Values() {}

  public static boolean isKnown(String value) {
    return !value.contains(UNKNOWN);
  }

  public static List<String> items(String list) {
    return Splitter.on(';').omitEmptyStrings().splitToList(list);
  }

  static String list(List<String> items) {
    return String.join(";", items);
  }

  /** A command's argument, or nothing if it has too few. */
  static String at(List<String> arguments, int index) {
    return index >= 0 && index < arguments.size() ? arguments.get(index) : "";
  }

  static List<String> argumentsFrom(List<String> arguments, int index) {
    return arguments.subList(Math.min(index, arguments.size()), arguments.size());
  }

  public static int compareVersions(String one, String other) {
    return Comparators.lexicographical(Comparator.<BigInteger>naturalOrder())
        .compare(numbers(one), numbers(other));
  }

  private static List<BigInteger> numbers(String version) {
    List<BigInteger> numbers = new ArrayList<>();
    VERSION_PART.matcher(version).results().forEach(n -> numbers.add(new BigInteger(n.group(1))));
    while (numbers.size() < 4) {
      numbers.add(BigInteger.ZERO);
    }
    return numbers;
  }

  /** Empty if either is unknown, or Java reads the expression differently. */
  static Optional<Matcher> matcher(String regex, String text) {
    if (!isKnown(regex + text) || text.length() > MAX_MATCHED) {
      return Optional.empty();
    }
    try {
      return Optional.of(Pattern.compile(regex.replaceAll("(?<!\\\\)\\{", "\\\\{")).matcher(text));
    } catch (PatternSyntaxException e) {
      return Optional.empty();
    }
  }
}
