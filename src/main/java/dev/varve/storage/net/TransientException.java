package dev.varve.storage.net;

import java.io.IOException;
import java.time.Duration;

/** A network failure that is worth a retry, such as a time-out, an HTTP 429 or a 503. */
public final class TransientException extends IOException {
  private final Duration retryAfter;
  private final boolean neverReached;

  public TransientException(String message, Duration retryAfter) {
    super(message);
    this.retryAfter = retryAfter;
    this.neverReached = false;
  }

  public TransientException(String message, Throwable cause) {
    this(message, cause, /* neverReached= */ false);
  }

  public TransientException(String message, Throwable cause, boolean neverReached) {
    super(message, cause);
    this.retryAfter = Duration.ZERO;
    this.neverReached = neverReached;
  }

  /** Whether nothing was there to talk to, now or earlier in this run. */
  boolean neverReached() {
    return neverReached;
  }

  /** How long the server asked to be left alone; zero if it did not say. */
  public Duration retryAfter() {
    return retryAfter;
  }
}
