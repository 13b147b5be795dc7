package dev.varve.builder.step;

import dev.varve.storage.progress.CheckException;

/** A step left a secret in its files, so nothing of its container may be kept. */
final class SecretLeakException extends CheckException {
  private static final long serialVersionUID = 1L;

  SecretLeakException(String message) {
    super(message);
  }
}
