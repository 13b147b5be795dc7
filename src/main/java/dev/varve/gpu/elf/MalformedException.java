package dev.varve.gpu.elf;

import java.io.IOException;

/** A file's bytes break its format, as opposed to a disk that fails to deliver them. */
public final class MalformedException extends IOException {
  MalformedException(String message) {
    super(message);
  }

  MalformedException(String message, Throwable cause) {
    super(message, cause);
  }
}
