package dev.varve.tool.doctor;

/**
 * The result of one check of {@code varve doctor}.
 *
 * @param remedy what to do about it; empty if nothing, or if {@code found} says so already
 */
public record Diagnosis(String check, Status status, String found, String remedy) {
  /** A warning holds up some builds, and a failure most. */
  public enum Status {
    OK,
    WARNING,
    FAILED
  }

  static Diagnosis ok(String check, String found) {
    return new Diagnosis(check, Status.OK, found, "");
  }

  static Diagnosis warning(String check, String found, String remedy) {
    return new Diagnosis(check, Status.WARNING, found, remedy);
  }

  static Diagnosis failed(String check, String found, String remedy) {
    return new Diagnosis(check, Status.FAILED, found, remedy);
  }
}
