package dev.varve.recipe.dockerfile;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.varve.recipe.Position;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Cuts an instruction's line into its keyword, its flags and its arguments. */
final class InstructionWords {
  private static final Splitter SPACES =
      Splitter.on(CharMatcher.anyOf("\t\013\f\r ")).omitEmptyStrings();

  /** As Go has it, with the no-break space. */
  static final CharMatcher BLANK = CharMatcher.whitespace();

  private static final ObjectReader JSON =
      new ObjectMapper().reader().with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  private final char escape;
  private final Position position;
  private String rest;
  private boolean json;

  private InstructionWords(String rest, char escape, Position position) {
    this.rest = rest;
    this.escape = escape;
    this.position = position;
  }

  static Instruction split(String line, char escape, Position position) {
    InstructionWords words = new InstructionWords(BLANK.trimFrom(line), escape, position);
    String keyword = words.takePlainWord().toUpperCase(Locale.ROOT);
    List<String> flags = words.takeFlags();
    List<String> arguments = words.rest.isEmpty() ? List.of() : words.arguments(keyword);
    return new Instruction(position, keyword, flags, arguments, words.json, line, List.of());
  }

  private List<String> arguments(String keyword) {
    return switch (keyword) {
      case "ADD", "COPY", "VOLUME" -> array().orElseGet(() -> SPACES.splitToList(rest));
      case "CMD", "ENTRYPOINT", "RUN", "SHELL" -> command();
      case "EXPOSE", "FROM" -> SPACES.splitToList(rest);
      case "ARG" -> quotedWords();
      case "ENV", "LABEL" -> pairs(keyword);
      case "HEALTHCHECK" -> {
        String kind = takePlainWord();
        yield Stream.concat(Stream.of(kind), command().stream()).toList();
      }
      default -> List.of(rest);
    };
  }

  private String takePlainWord() {
    List<String> halves = SPACES.limit(2).splitToList(rest);
    rest = halves.size() < 2 ? "" : BLANK.trimLeadingFrom(halves.get(1));
    return halves.isEmpty() ? "" : halves.get(0);
  }

  private List<String> command() {
    return array().orElse(rest.isEmpty() ? List.of() : List.of(rest));
  }

  /** What only looks like JSON is shell, such as {@code [ -f x ]}. */
  private Optional<List<String>> array() {
    JsonNode array;
    try {
      array = rest.startsWith("[") ? JSON.readTree(rest) : null;
    } catch (JsonProcessingException notJson) {
      array = null;
    }
    if (array != null && !array.valueStream().allMatch(JsonNode::isTextual)) {
      throw position.error("a JSON array here holds only strings, in double quotes");
    }
    json = array != null;
    return Optional.ofNullable(array)
        .map(items -> items.valueStream().map(JsonNode::asText).toList());
  }

  private List<String> pairs(String keyword) {
    List<String> words = quotedWords();
    if (!words.isEmpty() && !words.get(0).contains("=")) {
      String name = takePlainWord();
      if (rest.isEmpty()) {
        throw position.error("%s %s has no value; write %1$s %2$s=VALUE".formatted(keyword, name));
      }
      return List.of(name, rest);
    }
    List<String> pairs = new ArrayList<>();
    for (String word : words) {
      if (!word.contains("=")) {
        throw position.error(
            "%s takes NAME=VALUE, and '%s' has no '='; put a value with spaces in quotes"
                .formatted(keyword, word));
      }
      pairs.addAll(List.of(word.split("=", 2)));
    }
    return pairs;
  }

  private List<String> takeFlags() {
    List<String> flags = new ArrayList<>();
    while (rest.startsWith("--")) {
      String flag = takeQuotedWord(/* bare= */ true);
      if (flag.equals("--")) {
        break;
      }
      flags.add(flag);
    }
    return flags;
  }

  private List<String> quotedWords() {
    String all = rest;
    List<String> words = new ArrayList<>();
    while (!rest.isEmpty()) {
      words.add(takeQuotedWord(/* bare= */ false));
    }
    rest = all;
    words.remove("");
    return words;
  }

  /**
   * A flag is {@code bare} of its quotes and escapes. An argument keeps them until it is expanded.
   */
  private String takeQuotedWord(boolean bare) {
    StringBuilder word = new StringBuilder();
    char quote = 0;
    int at = 0;
    while (at < rest.length() && (quote != 0 || !BLANK.matches(rest.charAt(at)))) {
      char next = rest.charAt(at++);
      if (next == escape && (bare || quote != '\'')) {
        if (at < rest.length()) {
          word.append(bare ? "" : next).append(rest.charAt(at++));
        }
      } else if (quote == 0 ? next == '"' || next == '\'' : next == quote) {
        quote = quote == 0 ? next : 0;
        word.append(bare ? "" : next);
      } else {
        word.append(next);
      }
    }
    rest = BLANK.trimLeadingFrom(rest.substring(at));
    return word.toString();
  }
}
