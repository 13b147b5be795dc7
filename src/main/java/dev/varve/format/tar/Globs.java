package dev.varve.format.tar;

import com.google.common.base.Splitter;
import dev.varve.InputException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Glob patterns for paths, each anchored at the root whether or not it begins with a slash.
 *
 * <p>{@code *}, {@code ?} and {@code [a-z]} or {@code [!a-z]} stay within one component, {@code **}
 * crosses any number, and a backslash makes the next character literal.
 */
public final class Globs {
  /** Thousands of patterns may each name one file, and those need no regular expression. */
  private static final Pattern LITERAL = Pattern.compile("(?!.*\\.\\.)/[ -~&&[^\\\\*?\\[]]+");

  private final Set<Name> literals = new HashSet<>();
  private final List<Pattern> patterns = new ArrayList<>();

  private Globs() {}

  public static Globs of(List<String> patterns) {
    Globs globs = new Globs();
    for (String pattern : patterns) {
      if (LITERAL.matcher(pattern).matches() && !Name.of(pattern).isRoot()) {
        globs.literals.add(Name.of(pattern));
      } else {
        globs.patterns.add(compile(pattern));
      }
    }
    return globs;
  }

  /** Whether a pattern matches the name, or a folder above it. */
  public boolean matches(Name name) {
    for (Name at = name; !literals.isEmpty() && !at.isRoot(); at = at.parent()) {
      if (literals.contains(at)) {
        return true;
      }
    }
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

  /** Patterns that hold no space, in a text that parts them by spaces or lines. */
  public static Globs parse(String patterns) {
    return of(List.of(patterns.strip().split("\\s+")));
  }
}
