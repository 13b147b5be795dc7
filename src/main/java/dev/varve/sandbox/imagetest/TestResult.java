package dev.varve.sandbox.imagetest;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.base.Ascii;
import java.util.List;
import java.util.Locale;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The verdict on one test, or on one part of the load test, for one GPU.
 *
 * @param subject the file or folder that a part of the load test is about; otherwise empty
 * @param gpu empty if it ran with none
 * @param detail why it did not pass, or what it found
 * @param output the end of what it printed, unless it passed
 * @param kernels how often it dispatched each
 */
public record TestResult(
    String name,
    String subject,
    String gpu,
    Outcome outcome,
    String detail,
    String output,
    SortedMap<String, Integer> kernels,
    double seconds) {
  /** How a test ended. */
  public enum Outcome {
    @JsonProperty("passed")
    PASSED,
    @JsonProperty("failed")
    FAILED,
    /** It shows nothing about the image, as when it met a limit of the simulator. */
    @JsonProperty("untested")
    UNTESTED;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** One for which nothing had to run. */
  static TestResult of(String name, String subject, String gpu, Outcome outcome, String detail) {
    return new TestResult(name, subject, gpu, outcome, detail, "", new TreeMap<>(), 0);
  }

  public boolean passed() {
    return outcome == Outcome.PASSED;
  }

  public boolean failed() {
    return outcome == Outcome.FAILED;
  }

  /** Tells it from every other result of an image. */
  public List<String> identity() {
    return List.of(gpu, title());
  }

  /** Tells it from the others for its GPU. */
  public String title() {
    return subject.isEmpty() ? name : name + " of " + subject;
  }

  /** The detail, or else what it dispatched. */
  public String summary() {
    int count = kernels.values().stream().mapToInt(Integer::intValue).sum();
    if (!detail.isEmpty() || count == 0) {
      return detail;
    }
    String others = kernels.size() == 1 ? "" : " and " + (kernels.size() - 1) + " more";
    return "dispatched " + Ascii.truncate(kernels.firstKey(), 60, "...") + others;
  }

  /** As a line of progress. */
  public String line() {
    String where = gpu.isEmpty() ? "[test] " : "[test " + gpu + "] ";
    return where
        + title()
        + " "
        + (outcome == Outcome.UNTESTED ? "is " : "")
        + outcome
        + (summary().isEmpty() ? "" : ": " + summary());
  }

  TestResult failing(String why) {
    return new TestResult(name, subject, gpu, Outcome.FAILED, why, output, kernels, seconds);
  }
}
