package dev.varve.net;

import java.io.IOException;
import java.time.Duration;

/** A failure that another attempt may not meet. */
public final class TransientException extends IOException {
  private static final long serialVersionUID = 1L;

  private final Duration retryAfter;

  public TransientException(String message, Duration retryAfter) {
    super(message);
    this.retryAfter = retryAfter;
  }

  public TransientException(String message, Throwable cause) {
    super(message, cause);
    this.retryAfter = Duration.ZERO;
  }

  /** How long the server asked to be left alone; zero if it did not say. */
  public Duration retryAfter() {
    return retryAfter;
  }
}
