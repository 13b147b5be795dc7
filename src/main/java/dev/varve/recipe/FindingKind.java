package dev.varve.recipe;

import com.fasterxml.jackson.annotation.JsonValue;

/**
 * What the check of a finished image looks for. Each name is part of {@code allow} and of {@code
 * --json}.
 */
public enum FindingKind {
  MISSING_KERNELS("missing-kernels"),
  NO_DEVICE_CODE("no-device-code"),
  MISSING_LIBRARY("missing-library"),
  DANGLING_LINK("dangling-link"),
  BUILD_PATH("build-path"),
  UNMATCHED_PATTERN("unmatched-pattern");

  private final String label;

  FindingKind(String label) {
    this.label = label;
  }

  @JsonValue
  @Override
  public String toString() {
    return label;
  }
}
