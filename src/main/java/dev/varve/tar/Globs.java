package dev.varve.tar;

import com.google.common.base.Splitter;
import dev.varve.InputException;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Glob patterns for paths, each anchored at the root whether or not it begins with a slash.
 *
 * <p>{@code *}, {@code ?} and {@code [a-z]} or {@code [!a-z]} stay within one component, {@code **}
 * crosses any number, and a backslash makes the next character literal.
 */
public final class Globs {
  private final List<Pattern> patterns;

  private Globs(List<Pattern> patterns) {
    this.patterns = patterns;
  }

  public static Globs of(List<String> patterns) {
    return new Globs(patterns.stream().map(Globs::compile).toList());
  }

  /** Whether a pattern matches the name, or a folder above it. */
  public boolean matches(Name name) {
    String path = name.isRoot() ? "/" : "/" + name.text() + "/";
    for (Pattern pattern : patterns) {
      if (pattern.matcher(path).lookingAt()) {
        return true;
      }
    }
    return false;
  }

  private static Pattern compile(String glob) {
    if (glob.isEmpty()) {
      throw bad(glob, "it is empty; write / for everything");
    }
    List<String> components = Splitter.on('/').omitEmptyStrings().splitToList(glob);
    StringBuilder regex = new StringBuilder("/");
    for (int i = 0; i < components.size(); i++) {
      switch (components.get(i)) {
        case "." -> {}
        case ".." -> throw bad(glob, "it holds '..'; write the whole path");
        // As in ignore files, a final ** means a folder's contents and not the folder.
        case "**" -> regex.append(i == components.size() - 1 ? "[^/]" : "(?:.*/)?");
        default -> regex.append(translate(components.get(i), glob)).append('/');
      }
    }
    return Pattern.compile(regex.toString(), Pattern.DOTALL);
  }

  private static String translate(String component, String glob) {
    return "(?=[^/])" + GlobDialect.COMPONENT.regex(component, why -> bad(glob, why));
  }

  private static InputException bad(String glob, String why) {
    return new InputException("'" + glob + "' is not a path pattern: " + why);
  }
}
