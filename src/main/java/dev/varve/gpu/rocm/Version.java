package dev.varve.gpu.rocm;

import dev.varve.InputException;
import java.util.Comparator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A version, compared by number: 7.2 equals 7.2.0, and 7.2 &lt; 7.14 &lt; 10.0 &lt; latest. */
public record Version(int major, int minor, int patch) implements Comparable<Version> {
  public static final Version LATEST = new Version(Integer.MAX_VALUE, 0, 0);

  private static final Pattern NUMBERS =
      Pattern.compile("(\\d{1,9})(?:\\.(\\d{1,9})(?:\\.(\\d{1,9})(?:[-+.~a-z][-+.~\\w]*)?)?)?");

  private static final Comparator<Version> ORDER =
      Comparator.comparingInt(Version::major)
          .thenComparingInt(Version::minor)
          .thenComparingInt(Version::patch);

  /** Reads up to three numbers. What follows the third, as in {@code 7.9.0rc1}, is dropped. */
  public static Version parse(String text) {
    if (text.equals("latest")) {
      return LATEST;
    }
    Matcher numbers = NUMBERS.matcher(text);
    if (!numbers.matches()) {
      throw new InputException(
          "'" + text + "' is not a version; write one like 7.2, 6.4.1 or latest");
    }
    return new Version(number(numbers, 1), number(numbers, 2), number(numbers, 3));
  }

  private static int number(Matcher numbers, int group) {
    return numbers.group(group) == null ? 0 : Integer.parseInt(numbers.group(group));
  }

  public boolean isLatest() {
    return equals(LATEST);
  }

  /** As AMD's repositories spell it: 7.2.0 is {@code 7.2}, and 6.4.1 stays. */
  public String brief() {
    return patch == 0 && !isLatest() ? major + "." + minor : toString();
  }

  @Override
  public int compareTo(Version other) {
    return ORDER.compare(this, other);
  }

  /** All three numbers, as in the name of the install folder. */
  @Override
  public String toString() {
    return isLatest() ? "latest" : major + "." + minor + "." + patch;
  }
}
