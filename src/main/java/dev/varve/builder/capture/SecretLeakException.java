package dev.varve.builder.capture;

import dev.varve.storage.progress.CheckException;

/** A step left a secret in its files, so nothing of its container may be kept. */
public final class SecretLeakException extends CheckException {
  public SecretLeakException(String message) {
    super(message);
  }
}
