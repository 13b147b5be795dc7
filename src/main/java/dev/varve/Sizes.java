package dev.varve;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Byte counts as people write and read them. */
public final class Sizes {
  private static final Pattern SIZE = Pattern.compile("(\\d+(?:\\.\\d+)?) ?(?:([KMGT])(I?))?B?");
  private static final String PREFIXES = "KMGT";

  private Sizes() {}

  /** Reads {@code 500MB}, {@code 1.5G} (powers of 1000), {@code 2GiB} (of 1024) or plain bytes. */
  public static long parse(String text) {
    Matcher size = SIZE.matcher(text.strip().toUpperCase(Locale.ROOT));
    if (size.matches()) {
      BigDecimal bytes = new BigDecimal(size.group(1));
      if (size.group(2) != null) {
        BigDecimal step = BigDecimal.valueOf(size.group(3).isEmpty() ? 1000 : 1024);
        bytes = bytes.multiply(step.pow(PREFIXES.indexOf(size.group(2)) + 1));
      }
      if (bytes.toBigInteger().bitLength() < Long.SIZE) {
        return bytes.longValue();
      }
    }
    throw new InputException("'" + text + "' is not a size; write one like 500MB, 2GB or 4GiB");
  }

  /** Writes a size in powers of 1000, as registries and Docker do. */
  public static String format(long bytes) {
    if (Math.abs(bytes) < 1000) {
      return bytes + " B";
    }
    double value = bytes / 1000.0;
    int prefix = 0;
    while (Math.abs(value) >= 999.95 && prefix < PREFIXES.length() - 1) {
      value /= 1000;
      prefix++;
    }
    return String.format(Locale.ROOT, "%.1f %cB", value, "kMGT".charAt(prefix));
  }
}
