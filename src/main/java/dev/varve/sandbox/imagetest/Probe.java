package dev.varve.sandbox.imagetest;

import dev.varve.format.tar.Name;
import java.util.List;
import java.util.Optional;

/** One part of the load test: a command for {@code probe.h}, or a verdict that needs none. */
sealed interface Probe {
  /** What the image's files already tell. */
  record Known(String name, Name subject, TestResult.Outcome outcome, String detail)
      implements Probe {}

  /**
   * A run of the probe.
   *
   * @param command the program that it takes over, and its own arguments
   * @param searched folders to add to the search for libraries
   * @param plugin whether its subject may count on a program that is not known for some symbols
   * @param suspicion what the files say that may explain a failure
   */
  record Launch(
      String name,
      Name subject,
      List<String> command,
      List<String> searched,
      boolean plugin,
      Optional<String> suspicion)
      implements Probe {}
}
