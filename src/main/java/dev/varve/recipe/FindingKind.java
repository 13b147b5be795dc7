package dev.varve.recipe;

import com.fasterxml.jackson.annotation.JsonValue;

/**
 * What the check of a finished image looks for. Each name is part of {@code allow} and of {@code
 * --json}.
 */
public enum FindingKind {
  CANNOT_START("cannot-start"),
  UNSERVED_TARGET("unserved-target"),
  MISSING_KERNELS("missing-kernels"),
  MISSING_DEVICE_CODE("missing-device-code"),
  NO_DEVICE_CODE("no-device-code"),
  MISSING_LIBRARY("missing-library"),
  MISSING_SYMBOL("missing-symbol"),
  REPLACED_PACKAGE("replaced-package"),
  CUDA_PACKAGE("cuda-package"),
  MISSING_COMPILER("missing-compiler"),
  DUPLICATE_RUNTIME("duplicate-runtime"),
  MIXED_ROCM("mixed-rocm"),
  DANGLING_LINK("dangling-link"),
  BUILD_PATH("build-path"),
  UNMATCHED_PATTERN("unmatched-pattern"),
  UNCUT("uncut"),
  NO_EFFECT("no-effect");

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
