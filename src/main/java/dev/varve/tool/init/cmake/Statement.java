package dev.varve.tool.init.cmake;

import java.util.List;

/** A command of the CMake language, or a block of them. */
sealed interface Statement {
  /** An argument as written, less its quotes. */
  record Word(String text, boolean quoted) {}

  /**
   * One use of a command.
   *
   * @param name in lower case
   * @param place the file and line
   */
  record Invocation(String name, List<Word> words, String place) implements Statement {}

  /** A {@code foreach}, {@code function} or the like, or one branch of an {@code if}. */
  record Block(Invocation head, List<Statement> body) implements Statement {}

  /** An {@code if}, with its {@code elseif} and {@code else} branches. */
  record Branches(List<Block> blocks) implements Statement {}
}
