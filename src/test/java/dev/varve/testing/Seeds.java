package dev.varve.testing;

import java.util.stream.LongStream;

/** The seeds of a long property test. */
public final class Seeds {
  private Seeds() {}

  /** Those of {@code -Dvarve.seeds=FIRST-LAST}, or else the usual ones. */
  public static LongStream range(String usual) {
    String[] range = System.getProperty("varve.seeds", usual).split("-", 2);
    return LongStream.rangeClosed(
        Long.parseLong(range[0]), Long.parseLong(range[range.length - 1]));
  }
}
