package dev.varve.cli;

import dev.varve.Host;
import dev.varve.builder.stamp.Stamps;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.ParentCommand;

/** A command of {@code varve}. Calling it gives the exit code. */
@CommandLine.Command(footerHeading = "%nExamples:%n")
abstract class Subcommand implements Callable<Integer> {
  @ParentCommand
  @SuppressWarnings("NullAway.Init") // Picocli sets it before the call.
  private Main varve;

  final Host host() {
    return varve.host();
  }

  final Stamps stamps() {
    return varve.stamps();
  }

  final PrintWriter out() {
    return host().out();
  }

  final PrintWriter err() {
    return host().err();
  }

  final void warn(String warning) {
    err().println("warning: " + warning);
  }
}
