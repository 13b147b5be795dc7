package dev.varve.testing;

import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The seeds of a long property test. */
public final class Seeds {
  private Seeds() {}

  /** Those of {@code -Dvarve.seeds=FIRST-LAST,ANOTHER}, or else the usual ones. */
  public static LongStream range(String usual) {
    return Stream.of(System.getProperty("varve.seeds", usual).split(","))
        .map(range -> range.split("-", 2))
        .flatMapToLong(
            ends ->
                LongStream.rangeClosed(
                    Long.parseLong(ends[0]), Long.parseLong(ends[ends.length - 1])));
  }
}
