package dev.varve.tool.init.cmake;

import com.google.common.base.CharMatcher;
import dev.varve.tool.init.cmake.Statement.Block;
import dev.varve.tool.init.cmake.Statement.Branches;
import dev.varve.tool.init.cmake.Statement.Invocation;
import dev.varve.tool.init.cmake.Statement.Word;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Parses <a href="https://cmake.org/cmake/help/latest/manual/cmake-language.7.html">the CMake
 * language</a>. It skips what is malformed, which the real CMake will report better.
 */
final class ListFileParser {
  private static final String QUOTED = "\"(?:[^\"\\\\]++|\\\\.)*+\"";
  private static final Pattern TOKEN =
      Pattern.compile(
          String.join(
              "|",
              "#?\\[(?<level>=*+)\\[(?<bracket>.*?)]\\k<level>]",
              "#[^\\n]*+",
              "[()]",
              QUOTED,
              "(?:[^\\s()#\"\\\\]++|\\\\.|" + QUOTED + ")++"),
          Pattern.DOTALL);
  private static final Set<String> BLOCKS =
      Set.of("block", "foreach", "function", "macro", "while");
  private static final Set<String> BRANCH_ENDS = Set.of("elseif", "else", "endif");
  private static final int MAX_NESTING = 100;

  private final Deque<Invocation> rest = new ArrayDeque<>();

  private ListFileParser() {}

  static List<Statement> parse(String file, String text) {
    ListFileParser parser = new ListFileParser();
    parser.readInvocations(file, text);
    return parser.statementsUntil(Set.of(), 0);
  }

  private void readInvocations(String file, String text) {
    List<Word> words = new ArrayList<>();
    String name = "";
    int depth = 0;
    int line = 1;
    int counted = 0;
    for (Matcher match = TOKEN.matcher(text); match.find(); ) {
      String token = match.group();
      if (token.startsWith("#")) {
        continue;
      }
      int before = depth;
      depth = Math.max(0, depth + (token.equals("(") ? 1 : token.equals(")") ? -1 : 0));
      if (before > 0 && depth > 0) {
        words.add(word(match));
      } else if (before > 0) {
        rest.add(new Invocation(name, List.copyOf(words), file + ":" + line));
        words.clear();
      } else if (depth == 0) {
        name = token.toLowerCase(Locale.ROOT);
        line += CharMatcher.is('\n').countIn(text.substring(counted, match.start()));
        counted = match.start();
      }
    }
  }

  private static Word word(Matcher match) {
    String bracket = match.group("bracket");
    if (bracket != null) {
      return new Word(bracket.replaceAll("[\\\\$]", "\\\\$0"), true);
    }
    String token = match.group();
    return token.startsWith("\"")
        ? new Word(token.substring(1, token.length() - 1), true)
        : new Word(token, false);
  }

  private List<Statement> statementsUntil(Set<String> ends, int depth) {
    List<Statement> statements = new ArrayList<>();
    while (!rest.isEmpty() && !ends.contains(rest.element().name()) && depth < MAX_NESTING) {
      Invocation head = rest.remove();
      if (head.name().equals("if")) {
        statements.add(branches(head, depth));
      } else if (BLOCKS.contains(head.name())) {
        statements.add(new Block(head, statementsUntil(Set.of("end" + head.name()), depth + 1)));
        rest.poll();
      } else {
        statements.add(head);
      }
    }
    return statements;
  }

  private Branches branches(Invocation first, int depth) {
    List<Block> blocks = new ArrayList<>();
    for (Invocation head = first;
        head != null && !head.name().equals("endif");
        head = rest.poll()) {
      blocks.add(new Block(head, statementsUntil(BRANCH_ENDS, depth + 1)));
    }
    return new Branches(blocks);
  }
}
