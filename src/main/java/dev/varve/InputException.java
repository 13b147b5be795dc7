package dev.varve;

/** A recipe or an argument is wrong. The message says where and what to do; the exit code is 2. */
public class InputException extends VarveException {
  public InputException(String message) {
    super(message);
  }

  public InputException(String message, Throwable cause) {
    super(message, cause);
  }
}
