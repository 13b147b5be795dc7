package dev.varve.recipe;

import dev.varve.InputException;

/** A place in a recipe, for errors. */
public record Position(String file, int line) {
  public InputException error(String message) {
    return new Mistake(this, message);
  }

  /** An error that knows its place. */
  public static final class Mistake extends InputException {
    private final transient Position position;

    private Mistake(Position position, String message) {
      super(position + ": " + message);
      this.position = position;
    }

    public Position position() {
      return position;
    }
  }

  @Override
  public String toString() {
    return line > 0 ? file + ":" + line : file;
  }
}
