package dev.varve.builder.pipeline;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Throwables;
import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.format.oci.DigestMismatchException;
import dev.varve.storage.progress.Event;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The failures of one run of layers. Each is told once: in the final error, or sooner if that is
 * long in coming.
 */
final class StepFailures {
  private record Failure(String layer, Exception cause) {
    String message() {
      return requireNonNullElse(cause.getMessage(), cause.toString());
    }
  }

  private final Consumer<Event> events;
  private final List<Failure> all = new ArrayList<>();
  private int told;

  StepFailures(Consumer<Event> events) {
    this.events = events;
  }

  void add(String layer, Exception cause) {
    // Two steps that wait for one download fail with one exception.
    if (all.stream().noneMatch(failure -> failure.cause.equals(cause))) {
      all.add(new Failure(layer, cause));
    }
  }

  boolean isEmpty() {
    return all.isEmpty();
  }

  void tellNow() {
    for (; told < all.size(); told++) {
      events.accept(new Event.Failed(all.get(told).layer, all.get(told).message()));
    }
  }

  void throwIfAny() throws IOException {
    if (all.isEmpty()) {
      return;
    }
    Exception first = all.get(0).cause;
    // Damage to a blob is mended by another attempt, which goes by the exception's type.
    if ((all.size() == 1 && told == 0) || first instanceof DigestMismatchException) {
      Throwables.throwIfInstanceOf(first, IOException.class);
      throw (RuntimeException) first;
    }
    Stream<String> above =
        all.subList(0, told).stream()
            .map(failure -> failure.layer + " is not built; its error is above");
    String message =
        Stream.concat(above, all.subList(told, all.size()).stream().map(Failure::message))
            .collect(joining("\nerror: "));
    throw first instanceof InputException
        ? new InputException(message, first)
        : new VarveException(message, first);
  }
}
