package dev.varve;

import java.time.Duration;
import java.util.Map;
import java.util.regex.Pattern;

/** Lengths of time as Docker writes them, such as {@code 30s} or {@code 1m30s}. */
public final class Durations {
  private static final Pattern PART = Pattern.compile("(\\d{1,5}(?:\\.\\d{1,3})?)(ms|s|m|h)");
  private static final Pattern WHOLE = Pattern.compile("0|(?:" + PART + "){1,4}");
  private static final Map<String, Long> MILLISECONDS =
      Map.of("ms", 1L, "s", 1_000L, "m", 60_000L, "h", 3_600_000L);

  private Durations() {}

  public static Duration parse(String text) {
    if (!WHOLE.matcher(text).matches()) {
      throw new InputException(
          "expected a time with its unit, such as 30s or 1m30s, found '" + text + "'");
    }
    return Duration.ofMillis(
        PART.matcher(text)
            .results()
            .mapToLong(
                part ->
                    Math.round(
                        Double.parseDouble(part.group(1))
                            * MILLISECONDS.getOrDefault(part.group(2), 0L)))
            .sum());
  }

  public static Duration positive(String text) {
    Duration time = parse(text);
    if (time.isZero()) {
      throw new InputException("expected a time above zero, found '" + text + "'");
    }
    return time;
  }
}
