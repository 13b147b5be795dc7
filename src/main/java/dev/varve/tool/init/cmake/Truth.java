package dev.varve.tool.init.cmake;

import java.util.regex.Pattern;

/** The value of a condition in a dry run. */
public enum Truth {
  NO,
  MAYBE,
  YES;

  private static final Pattern FALSE =
      Pattern.compile("(?is)|0+|off|no|false|n|ignore|notfound|.*-notfound");

  static Truth of(boolean holds) {
    return holds ? YES : NO;
  }

  /** As {@code if} reads a variable with this value. */
  public static Truth of(String value) {
    return Values.isKnown(value) ? of(!FALSE.matcher(value).matches()) : MAYBE;
  }

  Truth not() {
    return this == MAYBE ? MAYBE : of(this == NO);
  }

  Truth and(Truth other) {
    return compareTo(other) < 0 ? this : other;
  }

  Truth or(Truth other) {
    return compareTo(other) > 0 ? this : other;
  }
}
