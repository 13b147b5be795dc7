package dev.varve.cli;

import picocli.AutoComplete;
import picocli.CommandLine;

@CommandLine.Command(
    name = "completion",
    description = "Print the completion script for bash and zsh.",
    footer = {
      "  source <(varve completion)",
      "  varve completion > ~/.local/share/bash-completion/completions/varve"
    })
final class CompletionCommand extends Subcommand {
  @Override
  public Integer call() {
    out().print(AutoComplete.bash("varve", Main.commandLine(host(), Main.COMMANDS)));
    return 0;
  }
}
