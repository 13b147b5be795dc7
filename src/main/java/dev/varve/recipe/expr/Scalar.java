package dev.varve.recipe.expr;

import dev.varve.VarveException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;

/** A scalar, and the ways to read one. */
public record Scalar(String text, Origin origin) implements Value {
  private static final Set<String> YES = Set.of("true", "yes", "on");
  private static final Set<String> NO = Set.of("false", "no", "off");
  private static final Pattern NUMBER = Pattern.compile("\\d{1,9}");

  @Override
  public List<Scalar> texts() {
    return text.isEmpty() ? List.of() : List.of(this);
  }

  @Override
  public Scalar single() {
    return this;
  }

  @Override
  public boolean holds() {
    return !text.isEmpty() && !NO.contains(text.toLowerCase(Locale.ROOT));
  }

  public Scalar with(String other) {
    return new Scalar(other, origin);
  }

  public static boolean isFlag(String text) {
    String word = text.toLowerCase(Locale.ROOT);
    return YES.contains(word) || NO.contains(word);
  }

  public boolean flag() {
    if (!isFlag(text)) {
      throw error("expected true or false, found '" + text + "'");
    }
    return holds();
  }

  public int number() {
    return Integer.parseInt(matching(NUMBER, "a whole number"));
  }

  public String matching(Pattern pattern, String expected) {
    if (!pattern.matcher(text).matches()) {
      throw error("expected " + expected + ", found '" + text + "'");
    }
    return text;
  }

  public String oneOf(List<String> choices) {
    if (!choices.contains(text)) {
      throw error("'" + text + "' is not a choice here" + Spelling.hint(text, choices));
    }
    return text;
  }

  /** Applies another package's parser, and gives its errors this value's place. */
  public <T> T parse(Function<String, T> parser) {
    try {
      return parser.apply(text);
    } catch (VarveException | InvalidPathException e) {
      throw error(String.valueOf(e.getMessage()));
    }
  }

  /** A path on the host, which must exist. */
  public Path hostPath() {
    Path path = parse(origin.folder()::resolve).normalize();
    if (!Files.exists(path)) {
      String hint = text.contains("\\") ? "; separate folders with '/'" : "";
      throw error("'" + text + "' does not exist; looked for " + path + hint);
    }
    return path;
  }

  public Path hostFile() {
    Path path = hostPath();
    if (!Files.isRegularFile(path)) {
      throw error("expected a file, but " + path + " is not one");
    }
    return path;
  }

  /** An absolute path in the container. */
  public String absolutePath() {
    if (!text.startsWith("/")) {
      throw error("expected an absolute path, found '" + text + "'");
    }
    return text;
  }

  /** A path relative to {@code /src} that stays inside it; empty for {@code /src} itself. */
  public String sourcePath() {
    String relative = text.replaceFirst("^/src(/+|$)", "");
    List<String> parts =
        Pattern.compile("/")
            .splitAsStream(relative)
            .filter(part -> !part.isEmpty() && !part.equals("."))
            .toList();
    if (relative.startsWith("/") || parts.contains("..")) {
      throw error("'" + text + "' leaves /src; write a relative path without '..'");
    }
    return String.join("/", parts);
  }
}
