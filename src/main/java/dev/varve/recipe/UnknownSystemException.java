package dev.varve.recipe;

import dev.varve.InputException;

/** A recipe depends on its base's system, and nothing has said what that is. */
public final class UnknownSystemException extends InputException {
  private static final long serialVersionUID = 1L;

  public UnknownSystemException(InputException placed) {
    super(String.valueOf(placed.getMessage()));
  }
}
