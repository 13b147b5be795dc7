package dev.varve.cli;

import picocli.AutoComplete;
import picocli.CommandLine;

@CommandLine.Command(
    name = "completion",
    description = "Print the completion script for bash and zsh.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  source <(varve completion)",
      "  varve completion > ~/.local/share/bash-completion/completions/varve"
    })
final class CompletionCommand implements Runnable {
  private final Host host;

  CompletionCommand(Host host) {
    this.host = host;
  }

  @Override
  public void run() {
    host.out().print(AutoComplete.bash("varve", Main.commandLine(host, Main.COMMANDS)));
  }
}
