package dev.varve.cli;

import dev.varve.build.Event;
import java.util.function.Consumer;

/** Shows a build's events on stderr. Once closed, it shows nothing more. */
interface Progress extends Consumer<Event>, AutoCloseable {
  static Progress on(Host host, boolean verbose) {
    return host.terminal() && !verbose
        ? new LiveProgress(host.err(), host.variable("NO_COLOR").isEmpty())
        : new PlainProgress(host.err()::println, verbose);
  }

  @Override
  void close();
}
