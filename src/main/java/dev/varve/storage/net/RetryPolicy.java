package dev.varve.storage.net;

import dev.varve.Background;
import java.io.IOException;
import java.time.Duration;
import org.apache.commons.io.function.IOSupplier;

/**
 * Retries with exponential backoff, and the time-out of a stalled connection.
 *
 * @param attempts how often one thing is tried
 * @param firstPause the pause after the first failure; each later one is twice the last
 * @param stall how long a connection may stay silent
 */
public record RetryPolicy(int attempts, Duration firstPause, Duration stall) {
  public static final RetryPolicy DEFAULT =
      new RetryPolicy(8, Duration.ofMillis(250), Duration.ofSeconds(60));

  /** A host that has never answered is more often mistyped than restarting. */
  private static final int ATTEMPTS_IF_UNREACHABLE = 4;

  private static final Duration LONGEST_PAUSE = Duration.ofMinutes(5);

  /** Runs {@code attempt} until it ends otherwise than with a {@link TransientException}. */
  public <T> T retry(IOSupplier<T> attempt) throws IOException {
    for (int failures = 1; ; failures++) {
      try {
        return attempt.get();
      } catch (TransientException e) {
        pause(failures, e);
      }
    }
  }

  /** Waits before the next attempt, or throws if there is to be none. */
  void pause(int failures, TransientException last) throws IOException {
    if (failures >= attempts || (failures >= ATTEMPTS_IF_UNREACHABLE && last.neverReached())) {
      throw new IOException(last.getMessage() + " (tried " + failures + " times)", last);
    }
    if (last.retryAfter().compareTo(LONGEST_PAUSE) > 0) {
      throw new IOException(
          last.getMessage() + "; try again in " + last.retryAfter().toMinutes() + " minutes", last);
    }
    try {
      Thread.sleep(Math.max(firstPause.toMillis() << (failures - 1), last.retryAfter().toMillis()));
    } catch (InterruptedException e) {
      throw Background.interrupted("interrupted after: " + last.getMessage());
    }
  }
}
