package dev.varve.format.compress;

import java.io.IOException;

/** An archive or a compressed stream breaks the rules of its format, or ends too soon. */
public final class DamagedArchiveException extends IOException {
  private static final long serialVersionUID = 1L;

  public DamagedArchiveException(String message) {
    super(message);
  }

  public DamagedArchiveException(String message, Throwable cause) {
    super(message, cause);
  }
}
