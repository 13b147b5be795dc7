package dev.varve;

/** The build or a check failed. The message is written for the user; the exit code is 1. */
public class VarveException extends RuntimeException {
  public VarveException(String message) {
    super(message);
  }

  public VarveException(String message, Throwable cause) {
    super(message, cause);
  }
}
