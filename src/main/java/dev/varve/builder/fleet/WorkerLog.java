package dev.varve.builder.fleet;

import dev.varve.Sizes;
import dev.varve.storage.progress.Event;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns what a worker prints back into events, under the name of its job. */
final class WorkerLog {
  private static final Pattern PROGRESS = Pattern.compile("\\[([^]]+)] (.*)");
  private static final Pattern BUILT = Pattern.compile("built in .*, ([^,]+)");

  private final String name;
  private final Consumer<Event> events;
  private final List<String> error = new ArrayList<>();
  private String last = "";
  private long size;

  WorkerLog(String name, Consumer<Event> events) {
    this.name = name;
    this.events = events;
  }

  synchronized void add(String line) {
    last = line;
    Matcher progress = PROGRESS.matcher(line);
    if (!error.isEmpty() || line.startsWith("error: ")) {
      // That file goes with the pod.
      if (!line.matches("The (whole )?log.* is /.*")) {
        error.add(line.replaceFirst("^error: ", ""));
      }
    } else if (line.startsWith("warning: " + name.split("@", 2)[0] + " with code for")) {
      // The build that assembles the image repeats every other warning.
      events.accept(new Event.Warning(line.substring("warning: ".length())));
    } else if (progress.matches() && progress.group(1).equals(name.split("@", 2)[0])) {
      show(progress.group(2));
    }
  }

  private void show(String text) {
    Matcher built = BUILT.matcher(text);
    if (text.startsWith("| ")) {
      events.accept(new Event.Output(name, text.substring(2)));
    } else if (built.matches()) {
      size = Sizes.parse(built.group(1));
    } else if (text.startsWith("ccache ")) {
      events.accept(new Event.Notice("[" + name + "] " + text));
    } else if (!text.startsWith("building: ")) {
      events.accept(new Event.Phase(name, text));
    }
  }

  /** Of what the worker built, in bytes. */
  synchronized long size() {
    return size;
  }

  /** The worker's own error, or else its last line. */
  synchronized String failure() {
    return error.isEmpty() ? last : String.join("\n", error);
  }
}
