package dev.varve.recipe;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * A test that runs in the finished image.
 *
 * @param script absent for the load test
 * @param gpu whether it runs once for each target, on a simulated GPU
 * @param dispatch whether it then has to dispatch a kernel
 * @param files what the load test loads; none for what the image's own programs use
 * @param timeout for the script, or for each library of the load test
 */
public record ImageTest(
    String name,
    Optional<String> script,
    boolean gpu,
    boolean dispatch,
    List<String> files,
    Duration timeout) {
  public static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(10);

  /** All that decides its verdict, for a cache key. */
  public List<Object> identity() {
    return List.of(name, script.stream().toList(), gpu, dispatch, files, timeout.toMillis());
  }
}
