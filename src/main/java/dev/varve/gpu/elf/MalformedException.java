package dev.varve.gpu.elf;

import java.io.IOException;

/** A file's bytes break its format, as opposed to a disk that fails to deliver them. */
public final class MalformedException extends IOException {
  private static final long serialVersionUID = 1L;

  MalformedException(String message) {
    super(message);
  }

  MalformedException(String message, Throwable cause) {
    super(message, cause);
  }
}
