package dev.varve.build;

import dev.varve.VarveException;

/** A step ran to its end, but what it made is refused. Its output says nothing about that. */
class CheckException extends VarveException {
  private static final long serialVersionUID = 1L;

  CheckException(String message) {
    super(message);
  }
}
