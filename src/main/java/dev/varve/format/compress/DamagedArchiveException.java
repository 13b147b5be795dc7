package dev.varve.format.compress;

import java.io.IOException;

/** An archive or a compressed stream breaks the rules of its format, or ends too soon. */
public final class DamagedArchiveException extends IOException {
  public DamagedArchiveException(String message) {
    super(message);
  }

  public DamagedArchiveException(String message, Throwable cause) {
    super(message, cause);
  }
}
