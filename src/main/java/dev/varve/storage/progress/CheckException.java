package dev.varve.storage.progress;

import dev.varve.VarveException;

/** A step ran to its end, but what it made is refused. Its output says nothing about that. */
public class CheckException extends VarveException {
  public CheckException(String message) {
    super(message);
  }
}
