package dev.varve.cli.report;

import dev.varve.storage.progress.Event;
import java.io.PrintWriter;
import java.util.function.Consumer;

/** Shows a build's events on stderr. Once closed, it shows nothing more. */
public interface Progress extends Consumer<Event>, AutoCloseable {
  /** One object on each line, with all that steps print. */
  static Progress json(PrintWriter err) {
    return new PlainProgress(err::println, /* verbose= */ true, /* json= */ true);
  }

  /** {@code live} redraws lines in place, which takes a terminal. */
  static Progress on(PrintWriter err, boolean live, boolean colour, boolean verbose) {
    return live && !verbose
        ? new LiveProgress(err, colour)
        : new PlainProgress(err::println, verbose, /* json= */ false);
  }

  @Override
  void close();
}
