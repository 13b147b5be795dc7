package dev.varve.sandbox;

import dev.varve.Background;
import java.io.IOException;

/** What this process is attached to. */
public final class Terminals {
  private Terminals() {}

  /**
   * Whether standard input is a terminal. {@code System.console()} says yes to a pipe on Java 22 to
   * 24.
   */
  public static boolean isInput() throws IOException {
    try {
      return new ProcessBuilder("sh", "-c", "test -t 0").inheritIO().start().waitFor() == 0;
    } catch (InterruptedException e) {
      throw Background.interrupted("interrupted");
    }
  }
}
