package dev.varve.recipe.dockerfile;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.varve.InputException;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Expands the variables, quotes and escapes of a word, as BuildKit does. It runs no shell. */
public final class Expansion {
  private static final int END = -1;
  private static final int DEEPEST = 100;
  private static final int LONGEST = 1 << 20;
  private static final Pattern NAME = Pattern.compile("\\d+|[-@*#?$!]|[\\p{L}\\p{Nd}_]*");

  /** Stands for a space that parts two words. No Dockerfile and no variable holds it. */
  private static final char BREAK = '\0';

  private final String text;
  private final char escape;
  private final Map<String, String> variables;
  private final boolean quotes;
  private int at;
  private int depth;

  private Expansion(String text, char escape, Map<String, String> variables, boolean quotes) {
    this.text = text;
    this.escape = escape;
    this.variables = variables;
    this.quotes = quotes;
  }

  public static String word(String text, char escape, Map<String, String> variables) {
    return new Expansion(text, escape, variables, true).until(END, false, false);
  }

  /** Spaces outside quotes part the result. */
  public static List<String> words(String text, char escape, Map<String, String> variables) {
    return Splitter.on(BREAK)
        .omitEmptyStrings()
        .splitToList(new Expansion(text, escape, variables, true).until(END, false, true));
  }

  /** In a heredoc, quotes are plain characters. */
  public static String document(String text, Map<String, String> variables) {
    return new Expansion(text, '\\', variables, false).until(END, false, false);
  }

  private String until(int stop, boolean keepEscapes, boolean breaking) {
    if (++depth > DEEPEST) {
      throw fault("it nests more than " + DEEPEST + " variables");
    }
    StringBuilder result = new StringBuilder();
    for (int next = take(); next != stop; next = take()) {
      if (next == END) {
        throw fault("a ${ lacks its " + (char) stop);
      } else if (next == escape) {
        result.append(keepEscapes ? String.valueOf(escape) : "").append(takeIf(any -> true));
      } else if (quotes && next == '\'') {
        result.append(singleQuoted());
      } else if (quotes && next == '"') {
        doubleQuoted(keepEscapes, result);
      } else {
        String plain = next == '$' ? variable() : String.valueOf((char) next);
        result.append(breaking ? CharMatcher.whitespace().replaceFrom(plain, BREAK) : plain);
      }
      requireShort(result);
    }
    depth--;
    return result.toString();
  }

  private void requireShort(CharSequence result) {
    if (result.length() > LONGEST) {
      throw fault("it grows to more than " + LONGEST + " characters");
    }
  }

  private int take() {
    return at < text.length() ? text.charAt(at++) : END;
  }

  /** The next character if it is wanted, and otherwise nothing. */
  private String takeIf(IntPredicate wanted) {
    return at < text.length() && wanted.test(text.charAt(at))
        ? String.valueOf(text.charAt(at++))
        : "";
  }

  private String singleQuoted() {
    int end = text.indexOf('\'', at);
    if (end < 0) {
      throw fault("a ' is never closed");
    }
    String plain = text.substring(at, end);
    at = end + 1;
    return plain;
  }

  private void doubleQuoted(boolean keepEscapes, StringBuilder result) {
    for (int next = take(); next != '"'; next = take()) {
      if (next == END) {
        throw fault("a \" is never closed");
      } else if (next == escape) {
        String escaped = takeIf(one -> one == '"' || one == '$' || one == escape);
        result
            .append(keepEscapes ? String.valueOf(escape) : "")
            .append(escaped.isEmpty() ? escape : escaped);
      } else {
        result.append(next == '$' ? variable() : (char) next);
      }
      requireShort(result);
    }
  }

  /** What follows a {@code $}. */
  private String variable() {
    boolean braced = !takeIf(next -> next == '{').isEmpty();
    Matcher found = NAME.matcher(text).region(at, text.length());
    String name = found.lookingAt() ? found.group() : "";
    at += name.length();
    if (!braced) {
      return name.isEmpty() ? "$" : variables.getOrDefault(name, "");
    }
    String colon = takeIf(next -> next == ':');
    String operator = colon + takeIf(any -> true);
    String value = variables.getOrDefault(name, "");
    boolean set = variables.containsKey(name) && (colon.isEmpty() || !value.isEmpty());
    return switch (name.isEmpty() ? "" : operator) {
      case "}" -> value;
      case "-", ":-", "+", ":+", "?", ":?" ->
          choose(name, operator, set, value, until('}', false, false));
      case "#", "%" -> {
        String pattern = until('}', true, false);
        boolean longest = pattern.startsWith(operator);
        yield trim(value, regex(pattern.substring(longest ? 1 : 0)), operator.equals("#"), longest);
      }
      case "/" -> {
        boolean all = !takeIf(next -> next == '/').isEmpty();
        yield replace(value, regex(until('/', true, false)), until('}', true, false), all);
      }
      default ->
          throw fault("expected ${NAME}, or a name and one of :- - :+ + :? ? # ## % %% / //");
    };
  }

  private static String choose(
      String name, String operator, boolean set, String value, String word) {
    if (operator.endsWith("?") && !set) {
      throw new InputException(
          name
              + ": "
              + (word.isEmpty() ? "it must be set; pass --build-arg " + name + "=VALUE" : word));
    }
    return operator.endsWith("+") ? (set ? word : "") : (set ? value : word);
  }

  private static String trim(String value, Pattern pattern, boolean prefix, boolean longest) {
    for (int step = 0; step <= value.length(); step++) {
      int length = longest ? value.length() - step : step;
      int start = prefix ? 0 : value.length() - length;
      if (pattern.matcher(value).region(start, start + length).matches()) {
        return value.substring(0, start) + value.substring(start + length);
      }
    }
    return value;
  }

  private String replace(String value, Pattern pattern, String replacement, boolean all) {
    StringBuilder result = new StringBuilder();
    int end = -1;
    for (Matcher match = pattern.matcher(value); (all || end < 0) && match.find(); ) {
      // An empty match right after another does not count.
      if (match.end() > end) {
        requireShort(result.append(value, Math.max(end, 0), match.start()).append(replacement));
        end = match.end();
      }
    }
    return result + value.substring(Math.max(end, 0));
  }

  private Pattern regex(String glob) {
    return Pattern.compile(
        Pattern.compile("(?s)\\\\.?|\\*+|.")
            .matcher(glob)
            .results()
            .map(token -> regexOf(token.group()))
            .collect(joining()));
  }

  private String regexOf(String token) {
    if (token.startsWith("\\") && !token.matches("\\\\[*?\\\\/}]")) {
      throw fault("in a pattern, a backslash goes only before one of * ? \\ / }");
    }
    return token.startsWith("*")
        ? ".*"
        : token.equals("?") ? "." : Pattern.quote(token.substring(token.startsWith("\\") ? 1 : 0));
  }

  private InputException fault(String why) {
    return new InputException("cannot expand '" + Ascii.truncate(text, 100, "...") + "': " + why);
  }
}
