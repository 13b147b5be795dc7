package dev.varve;

import java.time.Duration;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lengths of time as Docker writes them, such as {@code 1m30s}, and also in days and weeks. */
public final class Durations {
  private static final Pattern PART = Pattern.compile("(\\d{1,6}(?:\\.\\d{1,3})?)(ms|[smhdw])");
  private static final Pattern WHOLE = Pattern.compile("0|(?:" + PART + "){1,4}");
  private static final Map<String, Integer> SECONDS =
      Map.of("s", 1, "m", 60, "h", 3_600, "d", 86_400, "w", 604_800);

  private Durations() {}

  public static Duration parse(String text) {
    if (!WHOLE.matcher(text).matches()) {
      throw new InputException(
          "expected a time with its unit, such as 30s or 1m30s, found '" + text + "'");
    }
    double milliseconds = 0;
    for (Matcher part = PART.matcher(text); part.find(); ) {
      Integer seconds = SECONDS.get(part.group(2));
      milliseconds += Double.parseDouble(part.group(1)) * (seconds == null ? 1 : 1000L * seconds);
    }
    // An image's configuration holds nanoseconds, in 64 bits.
    return Duration.ofMillis(Math.min(Math.round(milliseconds), Long.MAX_VALUE / 1_000_000));
  }

  public static Duration positive(String text) {
    Duration time = parse(text);
    if (time.isZero()) {
      throw new InputException("expected a time above zero, found '" + text + "'");
    }
    return time;
  }
}
