package dev.varve.sandbox.docker;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.varve.Background;
import java.io.IOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;

/** Runs clean-up to its end, even for a caller that is interrupted. The caller keeps its flag. */
final class Uninterrupted {
  @FunctionalInterface
  interface Task<T> {
    T run() throws IOException;
  }

  private Uninterrupted() {}

  static <T> T run(Task<T> task) throws IOException {
    Future<T> future = Background.once("engine-uninterrupted", task::run);
    try {
      return requireNonNull(Uninterruptibles.getUninterruptibly(future));
    } catch (ExecutionException e) {
      throw Background.cause(e);
    }
  }
}
