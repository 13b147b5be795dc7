package dev.varve.recipe;

import dev.varve.InputException;

/** A place in a recipe, for errors. */
public record Position(String file, int line) {
  public InputException error(String message) {
    return new InputException(this + ": " + message);
  }

  @Override
  public String toString() {
    return line > 0 ? file + ":" + line : file;
  }
}
