package dev.varve.recipe.dockerfile;

import static dev.varve.recipe.dockerfile.InstructionWords.BLANK;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.varve.recipe.Position;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Cuts a Dockerfile into its directives and its instructions. */
public final class DockerfileParser {
  private static final Pattern DIRECTIVE =
      Pattern.compile("(?i)#\\s*(syntax|escape|check)\\s*=\\s*(.+)");
  private static final CharMatcher LINE_END = CharMatcher.anyOf("\r\n");

  /** What a file holds. {@code escape} continues a line, and makes the next character plain. */
  public record Parsed(
      Map<String, String> directives, char escape, List<Instruction> instructions) {}

  private final IntFunction<Position> positions;
  private final List<String> lines;
  private final Map<String, String> directives = new HashMap<>();
  private char escape = '\\';
  private int next;

  private DockerfileParser(String text, IntFunction<Position> positions) {
    this.positions = positions;
    this.lines = Splitter.on('\n').splitToList(text.replaceFirst("^\uFEFF", ""));
  }

  /** {@code positions} tells where the line of each number is. */
  public static Parsed parse(String text, IntFunction<Position> positions) {
    return new DockerfileParser(text, positions).parse();
  }

  private Parsed parse() {
    readDirectives();
    List<Instruction> instructions = new ArrayList<>();
    while (next < lines.size()) {
      if (holdsNothing(lines.get(next))) {
        next++;
      } else {
        readInstruction().ifPresent(instructions::add);
      }
    }
    if (instructions.isEmpty()) {
      throw positions.apply(0).error("it holds no instruction");
    }
    return new Parsed(directives, escape, instructions);
  }

  private void readDirectives() {
    for (; next < lines.size(); next++) {
      Matcher directive = DIRECTIVE.matcher(lines.get(next).strip());
      if (!directive.matches()) {
        return;
      }
      String name = directive.group(1).toLowerCase(Locale.ROOT);
      String value = directive.group(2);
      if (directives.put(name, value) != null) {
        throw positions.apply(next + 1).error("the directive '" + name + "' is given twice");
      }
      if (name.equals("escape")) {
        if (!value.matches("[`\\\\]")) {
          throw positions
              .apply(next + 1)
              .error("the escape character is \\ or `, not '" + value + "'");
        }
        escape = value.charAt(0);
      }
    }
  }

  private static boolean holdsNothing(String line) {
    return BLANK.matchesAllOf(line) || BLANK.trimLeadingFrom(line).startsWith("#");
  }

  private Optional<Instruction> readInstruction() {
    Position position = positions.apply(next + 1);
    StringBuilder joined = new StringBuilder();
    for (boolean more = append(BLANK.trimLeadingFrom(lines.get(next++)), joined);
        more && next < lines.size();
        next++) {
      more = holdsNothing(lines.get(next)) || append(lines.get(next), joined);
    }
    String line = joined.toString();
    if (BLANK.matchesAllOf(line)) {
      return Optional.empty();
    }
    Instruction instruction = InstructionWords.split(line, escape, position);
    Instruction inner =
        instruction.keyword().equals("ONBUILD")
            ? InstructionWords.split(String.join("", instruction.arguments()), escape, position)
            : instruction;
    List<Heredoc> heredocs = new ArrayList<>();
    if (inner.keyword().matches("ADD|COPY|RUN") && !inner.json() && line.contains("<<")) {
      Heredoc.openedBy(line).forEach(opened -> heredocs.add(read(opened, position)));
    }
    return Optional.of(instruction.with(heredocs));
  }

  /** Adds a line, and says whether the next one continues it. */
  private boolean append(String raw, StringBuilder joined) {
    String line = LINE_END.trimTrailingFrom(raw);
    String bare = CharMatcher.anyOf(" \t").trimTrailingFrom(line);
    boolean continues =
        bare.endsWith(String.valueOf(escape)) && !bare.endsWith(escape + "" + escape);
    joined.append(continues ? bare.substring(0, bare.length() - 1) : line);
    return continues;
  }

  private Heredoc read(Heredoc opened, Position position) {
    StringBuilder content = new StringBuilder();
    while (next < lines.size()) {
      String line = lines.get(next++);
      if (opened.endsAt(LINE_END.trimTrailingFrom(line))) {
        return new Heredoc(opened.name(), opened.expands(), opened.dropsTabs(), content.toString());
      }
      content.append(line).append('\n');
    }
    throw position.error("the heredoc never ends; no later line is just '" + opened.name() + "'");
  }
}
