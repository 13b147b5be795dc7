package dev.varve.tool.init.cmake;

import static dev.varve.tool.init.cmake.Truth.MAYBE;
import static dev.varve.tool.init.cmake.Truth.NO;
import static dev.varve.tool.init.cmake.Truth.YES;

import com.google.common.primitives.Doubles;
import dev.varve.tool.init.cmake.Statement.Word;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Evaluates the arguments of <a href="https://cmake.org/cmake/help/latest/command/if.html">if</a>.
 */
final class Condition {
  private static final Pattern TRUE = Pattern.compile("(?i)on|yes|true|y|-?[1-9]\\d*");
  private static final Pattern UNARY =
      Pattern.compile("DEFINED|EXISTS|COMMAND|POLICY|TARGET|TEST|IS_(?!NEWER)[A-Z]+");
  private static final Pattern BINARY =
      Pattern.compile(
          "MATCHES|IN_LIST|IS_NEWER_THAN|(STR|VERSION_|PATH_)?((LESS|GREATER)(_EQUAL)?|EQUAL)");
  private static final Word NOTHING = new Word("", true);

  private final Deque<Word> words;
  private final Variables variables;
  private final Trace trace;
  private final Function<String, Truth> exists;

  Condition(List<Word> words, Variables variables, Trace trace, Function<String, Truth> exists) {
    this.words = new ArrayDeque<>(words);
    this.variables = variables;
    this.trace = trace;
    this.exists = exists;
  }

  /** AND and OR have one precedence, and neither skips its right side. */
  Truth evaluate() {
    Truth value = negation();
    while (!words.isEmpty() && !take(")")) {
      value = take("AND") ? value.and(negation()) : take("OR") ? value.or(negation()) : skip();
    }
    return value;
  }

  private Truth skip() {
    words.remove();
    return MAYBE;
  }

  private Truth negation() {
    if (take("NOT")) {
      return negation().not();
    }
    if (take("(")) {
      return evaluate();
    }
    if (nextIs(BINARY)) {
      // An empty variable has left no argument.
      return compare(NOTHING, next().text(), next());
    }
    if (nextIs(UNARY)) {
      return test(next().text(), next().text());
    }
    Word left = next();
    return nextIs(BINARY) ? compare(left, next().text(), next()) : truth(left);
  }

  private Truth truth(Word word) {
    Truth constant = Truth.of(word.text());
    if (constant != YES || TRUE.matcher(word.text()).matches()) {
      return constant;
    }
    return word.quoted() ? NO : Truth.of(variables.text(word.text()));
  }

  private Truth test(String operator, String operand) {
    if (!Values.isKnown(operand)) {
      return MAYBE;
    }
    return switch (operator) {
      case "DEFINED" ->
          variables
              .get(operand.replaceFirst("^CACHE\\{(.*)}$", "$1"))
              .map(value -> value.equals(Values.UNKNOWN) ? MAYBE : YES)
              .orElse(NO);
      case "EXISTS", "IS_DIRECTORY" -> exists.apply(operand);
      case "POLICY" -> YES;
      default -> MAYBE;
    };
  }

  private Truth compare(Word leftWord, String operator, Word rightWord) {
    String left = value(leftWord);
    if (operator.equals("MATCHES")) {
      trace.choices().put(leftWord.text(), rightWord.text().replaceAll("[$^]", ""));
      return Values.matcher(rightWord.text(), left).map(this::matches).orElse(MAYBE);
    }
    String right = operator.equals("IN_LIST") ? variables.text(rightWord.text()) : value(rightWord);
    if (operator.equals("STREQUAL")) {
      trace.choices().put(leftWord.text(), right);
    }
    if (!Values.isKnown(left + right) || operator.equals("IS_NEWER_THAN")) {
      return MAYBE;
    }
    if (operator.equals("IN_LIST")) {
      return Truth.of(Values.items(right).contains(left));
    }
    return Truth.of(
        order(operator, left, right)
            .filter(sign -> operator.contains(sign < 0 ? "LESS" : sign > 0 ? "GREATER" : "EQUAL"))
            .isPresent());
  }

  private static Optional<Integer> order(String operator, String left, String right) {
    if (operator.startsWith("VERSION")) {
      return Optional.of(Values.compareVersions(left, right));
    }
    if (operator.startsWith("STR") || operator.startsWith("PATH")) {
      return Optional.of(left.compareTo(right));
    }
    Double one = Doubles.tryParse(left);
    Double other = Doubles.tryParse(right);
    return one == null || other == null ? Optional.empty() : Optional.of(one.compareTo(other));
  }

  private Truth matches(Matcher matcher) {
    return Truth.of(TextCommands.find(matcher, variables));
  }

  private String value(Word word) {
    return word.quoted() ? word.text() : variables.get(word.text()).orElse(word.text());
  }

  private Word next() {
    return words.isEmpty() || is(")") || is("AND") || is("OR") ? NOTHING : words.remove();
  }

  private boolean nextIs(Pattern keywords) {
    Word word = words.peek();
    return word != null && !word.quoted() && keywords.matcher(word.text()).matches();
  }

  private boolean is(String keyword) {
    return new Word(keyword, false).equals(words.peek());
  }

  private boolean take(String keyword) {
    return is(keyword) && words.poll() != null;
  }
}
