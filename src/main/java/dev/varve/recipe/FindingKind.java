package dev.varve.recipe;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/**
 * What the check of a finished image looks for. Each name is part of {@code allow} and of {@code
 * --json}.
 */
public enum FindingKind {
  CANNOT_START,
  UNSERVED_TARGET,
  MISSING_KERNELS,
  MISSING_DEVICE_CODE,
  NO_DEVICE_CODE,
  MISSING_LIBRARY,
  MISSING_SYMBOL,
  REPLACED_PACKAGE,
  CUDA_PACKAGE,
  MISSING_COMPILER,
  DUPLICATE_RUNTIME,
  MIXED_ROCM,
  DANGLING_LINK,
  BUILD_PATH,
  UNMATCHED_PATTERN,
  UNCUT,
  NO_EFFECT;

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
