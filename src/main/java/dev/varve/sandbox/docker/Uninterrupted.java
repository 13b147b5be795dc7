package dev.varve.sandbox.docker;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.varve.Background;
import java.io.IOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.commons.io.function.IOSupplier;

/** Runs clean-up to its end, even for a caller that is interrupted. The caller keeps its flag. */
final class Uninterrupted {

  private Uninterrupted() {}

  static <T> T run(IOSupplier<T> task) throws IOException {
    Future<T> future = Background.once("engine-uninterrupted", task::get);
    try {
      return requireNonNull(Uninterruptibles.getUninterruptibly(future));
    } catch (ExecutionException e) {
      throw Background.cause(e);
    }
  }
}
