package dev.varve.builder.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.VarveException;
import dev.varve.format.oci.Json;
import dev.varve.storage.net.RetryPolicy;
import dev.varve.storage.progress.Event;
import dev.varve.storage.progress.JsonEvent;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Turns what a worker prints back into events, under the name of its job. */
final class WorkerLog {

  private final String name;
  private final Consumer<Event> events;
  private final List<String> error = new ArrayList<>();
  private String warning = "";
  private String last = "";
  private long size;

  WorkerLog(String name, Consumer<Event> events) {
    this.name = name;
    this.events = events;
  }

  /** Takes a line of progress, or of the error with which the worker ends. */
  void add(String line) {
    if (error.isEmpty() && line.startsWith("{\"event\"")) {
      try {
        show(Json.read(line.getBytes(UTF_8), JsonEvent.class, "a worker's progress"));
      } catch (VarveException ignored) {
        // The node may split a long line when it starts a new file.
      }
      return;
    }
    last = line;
    // The file of a step's log goes with the pod.
    if ((!error.isEmpty() || line.startsWith("error: "))
        && !line.matches("The (whole )?log.* is /.*")) {
      error.add(line.replaceFirst("^error: ", ""));
    }
  }

  private void show(JsonEvent said) {
    last = said.text();
    if (said.event().equals("warning")) {
      warning = said.text();
    } else if (said.event().equals("notice") && last.startsWith(RetryPolicy.Patience.NOTICE)) {
      events.accept(new Event.Phase(name, last));
    }
    String layer = name.split("@", 2)[0];
    // The build that assembles the image repeats the warnings of whole layers.
    if (said.event().equals("warning")
        && !layer.equals(name)
        && said.text().startsWith(layer + " ")) {
      events.accept(new Event.Warning(said.text()));
    }
    switch (said.layer().equals(layer) ? said.event() : "") {
      case "output" -> events.accept(new Event.Output(name, said.text()));
      case "phase" -> events.accept(new Event.Phase(name, said.text()));
      case "compiled" -> events.accept(new Event.Compiled(name, said.text()));

      case "built" -> size = said.size();
      default -> {}
    }
  }

  /** Of what the worker built, in bytes. */
  long size() {
    return size;
  }

  boolean hasError() {
    return !error.isEmpty();
  }

  /**
   * The worker's own error. Or else its last words, since a cache that takes no writes is a
   * warning.
   */
  String failure() {
    return String.join("\n", hasError() ? error : Stream.of(warning, last).distinct().toList())
        .strip();
  }
}
