package dev.varve.storage.net;

import com.google.common.base.Stopwatch;
import dev.varve.Background;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.commons.io.function.IOSupplier;

/**
 * Retries with exponential backoff, and the time-out of a stalled connection.
 *
 * @param attempts how often one thing is tried
 * @param firstPause the pause after the first failure; each later one is twice the last
 * @param stall how long a connection may stay silent
 */
public record RetryPolicy(
    int attempts, Duration firstPause, Duration stall, Optional<Patience> patience) {
  public static final RetryPolicy DEFAULT =
      new RetryPolicy(8, Duration.ofMillis(250), Duration.ofSeconds(60));

  /** A host that has never answered is more often mistyped than restarting. */
  private static final int ATTEMPTS_IF_UNREACHABLE = 4;

  private static final int MOST_DOUBLINGS = 6;
  private static final Duration LONGEST_PAUSE = Duration.ofMinutes(5);

  /**
   * Goes on trying when the attempts are used up, for work that is costly to lose.
   *
   * @param limit counts from the first failure
   * @param knownHosts whether a host that has not answered yet is known to exist
   * @param notices told once of each wait that is more than a hiccup
   */
  public record Patience(Duration limit, boolean knownHosts, Consumer<String> notices) {
    /** How each notice begins. */
    public static final String NOTICE = "Trying again for up to ";
  }

  public RetryPolicy(int attempts, Duration firstPause, Duration stall) {
    this(attempts, firstPause, stall, Optional.empty());
  }

  public RetryPolicy with(Patience more) {
    return new RetryPolicy(attempts, firstPause, stall, Optional.of(more));
  }

  /** Runs {@code attempt} until it ends otherwise than with a {@link TransientException}. */
  public <T> T retry(IOSupplier<T> attempt) throws IOException {
    Outage outage = new Outage();
    while (true) {
      try {
        return attempt.get();
      } catch (TransientException e) {
        outage.pause(e);
      }
    }
  }

  /** The failures of one thing, in a row. */
  final class Outage {
    private final Stopwatch time = Stopwatch.createUnstarted();
    private int failures;

    /** Waits before the next attempt, or throws if there is to be none. */
    void pause(TransientException last) throws IOException {
      if (failures++ == 0) {
        time.start();
      }
      Optional<Patience> left =
          patience
              .filter(more -> more.knownHosts() || !last.neverReached())
              .filter(more -> time.elapsed().plus(last.retryAfter()).compareTo(more.limit()) < 0);
      if (left.isEmpty()) {
        requireAttemptLeft(last);
      } else if (failures == ATTEMPTS_IF_UNREACHABLE) {
        long seconds = left.get().limit().toSeconds();
        left.get().notices().accept(Patience.NOTICE + seconds + " s: " + last.getMessage());
      }
      long pause = firstPause.toMillis() << Math.min(failures - 1, MOST_DOUBLINGS);
      try {
        Thread.sleep(Math.max(pause, last.retryAfter().toMillis()));
      } catch (InterruptedException e) {
        throw Background.interrupted("interrupted after: " + last.getMessage());
      }
    }

    private void requireAttemptLeft(TransientException last) throws IOException {
      if (failures >= attempts || (failures >= ATTEMPTS_IF_UNREACHABLE && last.neverReached())) {
        throw new IOException(last.getMessage() + " (tried " + failures + " times)", last);
      }
      if (last.retryAfter().compareTo(LONGEST_PAUSE) > 0) {
        throw new IOException(
            last.getMessage() + "; try again in " + last.retryAfter().toMinutes() + " minutes",
            last);
      }
    }
  }
}
