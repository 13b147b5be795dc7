package dev.varve.recipe.dockerfile;

import static java.util.stream.Collectors.joining;

import dev.varve.InputException;
import dev.varve.recipe.Position;
import java.util.List;

/**
 * One instruction of a Dockerfile. No variable in it is expanded yet.
 *
 * @param keyword in upper case
 * @param flags each with its two dashes
 * @param arguments for {@code ENV} and {@code LABEL}, names and values in turn
 * @param json whether the arguments were written as a JSON array
 * @param line as written, with its continuation lines joined
 */
public record Instruction(
    Position position,
    String keyword,
    List<String> flags,
    List<String> arguments,
    boolean json,
    String line,
    List<Heredoc> heredocs) {
  /** Its line and its heredocs. */
  public String text() {
    return line + heredocs.stream().map(Heredoc::asWritten).collect(joining());
  }

  /** Every value that a flag is given. One with none has the value {@code true}. */
  public List<String> values(String flag) {
    return flags.stream()
        .map(text -> text.split("=", 2))
        .filter(pair -> pair[0].equals("--" + flag))
        .map(pair -> pair.length == 2 ? pair[1] : "true")
        .toList();
  }

  /** Empty if the flag is not given. */
  public String value(String flag) {
    return values(flag).stream().findFirst().orElse("");
  }

  public boolean isOn(String flag, boolean otherwise) {
    return value(flag).isEmpty() ? otherwise : value(flag).equalsIgnoreCase("true");
  }

  public String lastArgument() {
    return arguments.get(arguments.size() - 1);
  }

  public InputException error(String message) {
    return position.error(message);
  }

  Instruction with(List<Heredoc> found) {
    return new Instruction(position, keyword, flags, arguments, json, line, found);
  }
}
