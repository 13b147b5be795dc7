package dev.varve.tool.init.cmake;

import dev.varve.tool.init.cmake.Statement.Block;
import dev.varve.tool.init.cmake.Statement.Branches;
import dev.varve.tool.init.cmake.Statement.Invocation;
import dev.varve.tool.init.cmake.Statement.Word;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A macro's parameters are not variables: their values are pasted into its text. */
record Macros(Map<String, String> parameters) {
  private static final Pattern REFERENCE = Pattern.compile("\\$\\{([\\w-]+)}");

  static List<Statement> substitute(List<Statement> body, Map<String, String> parameters) {
    return body.stream().map(new Macros(parameters)::statement).toList();
  }

  private Statement statement(Statement statement) {
    if (statement instanceof Branches branches) {
      return new Branches(branches.blocks().stream().map(this::block).toList());
    }
    return statement instanceof Block block ? block(block) : invocation((Invocation) statement);
  }

  private Block block(Block block) {
    return new Block(invocation(block.head()), substitute(block.body(), parameters));
  }

  private Invocation invocation(Invocation call) {
    return new Invocation(
        call.name(), call.words().stream().map(this::word).toList(), call.place());
  }

  private Word word(Word word) {
    Matcher references = REFERENCE.matcher(word.text());
    String text =
        references.replaceAll(
            found ->
                Matcher.quoteReplacement(parameters.getOrDefault(found.group(1), found.group())));
    return new Word(text, word.quoted());
  }
}
