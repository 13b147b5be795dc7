package dev.varve.builder.fleet;

import dev.varve.Background;
import dev.varve.storage.net.RetryPolicy;
import java.io.InterruptedIOException;
import java.time.Duration;

/**
 * How often a fleet asks its cluster, and how long it waits.
 *
 * @param poll the pause between two looks at a Job
 * @param patience how long a pod may be stuck, or the API server away
 * @param retry for requests to the API server, whose {@code stall} limits each as a whole
 */
record Timing(Duration poll, Duration patience, RetryPolicy retry) {
  static Timing of(Duration patience) {
    RetryPolicy usual = RetryPolicy.DEFAULT;
    return new Timing(
        Duration.ofSeconds(1),
        patience,
        new RetryPolicy(usual.attempts(), usual.firstPause(), Duration.ofSeconds(30)));
  }

  Duration polls(int count) {
    return poll.multipliedBy(count);
  }

  void sleep(int polls) throws InterruptedIOException {
    try {
      Thread.sleep(polls(polls).toMillis());
    } catch (InterruptedException e) {
      throw Background.interrupted("interrupted");
    }
  }
}
