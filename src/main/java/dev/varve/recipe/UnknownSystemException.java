package dev.varve.recipe;

import dev.varve.InputException;

/** A recipe depends on its base's system, and nothing has said what that is. */
public final class UnknownSystemException extends InputException {
  public UnknownSystemException(InputException placed) {
    super(String.valueOf(placed.getMessage()));
  }
}
