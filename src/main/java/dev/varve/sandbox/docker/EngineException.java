package dev.varve.sandbox.docker;

import java.io.IOException;

/** The engine answered, and refused. */
public final class EngineException extends IOException {
  private final int status;

  EngineException(int status, String message) {
    super(message);
    this.status = status;
  }

  boolean isNotFound() {
    return status == 404;
  }

  /** The object is in use, or is being removed already. */
  boolean isConflict() {
    return status == 409;
  }
}
