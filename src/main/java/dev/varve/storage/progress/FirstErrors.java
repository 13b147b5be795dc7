package dev.varve.storage.progress;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumSet;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Picks from a step's output the first error of each kind of tool, with the lines around it. A
 * parallel build goes on long after its first error, so its last lines seldom show the cause. Kinds
 * are kept apart so that a failed probe, which a build survives, hides no compiler's error.
 */
final class FirstErrors {
  private static final int BEFORE = 3;
  private static final int AFTER = 8;
  private static final Pattern COLOUR = Pattern.compile("\\e\\[[0-9;]*[mK]");
  private static final Pattern NO_GIT_DATA =
      Pattern.compile("unable to detect version for|fatal: not a git repository");

  private enum Kind {
    COMPILER(
        "\\S+:\\d+(:\\d+)?: (fatal )?error: ",
        "\\S*(clang|gcc|g\\+\\+|c\\+\\+|cc|cc1|cc1plus|ld|lld|ninja)(\\+\\+)?(-\\d+)?: (fatal )?error: ",
        "\\S*ld(\\.\\w+)?: cannot find ",
        ".*: (undefined reference to|multiple definition of) ",
        "error\\[E\\d+]: ",
        "make(\\[\\d+])?: \\*\\*\\* No rule to make target "),
    CONFIGURE("CMake Error", "configure: error: ", "\\S*meson\\.build:\\d+:\\d+: ERROR: "),
    PYTHON("[\\w.]*[a-z](Error|Exception): "),
    INSTALLER("ERROR: (?!pip's dependency resolver)", "E: ", "dpkg: error");

    private final Pattern start;

    Kind(String... starts) {
      start = Pattern.compile("\\s*+(" + String.join("|", starts) + ")");
    }
  }

  private final Set<Kind> unseen = EnumSet.allOf(Kind.class);
  private final Deque<String> recent = new ArrayDeque<>();
  private final NavigableMap<Long, String> kept = new TreeMap<>();
  private long count;
  private long keepUntil;
  private boolean lacksGitData;

  void add(String line) {
    count++;
    if (isFirstOfItsKind(line)) {
      long number = count - recent.size();
      for (String earlier : recent) {
        kept.put(number++, earlier);
      }
      keepUntil = count + AFTER;
    }
    if (count <= keepUntil) {
      kept.put(count, line);
    }
    if (recent.size() == BEFORE) {
      recent.remove();
    }
    recent.add(line);
    lacksGitData = lacksGitData || NO_GIT_DATA.matcher(line).find();
  }

  private boolean isFirstOfItsKind(String line) {
    String plain = COLOUR.matcher(line).replaceAll("");
    return unseen.removeIf(kind -> kind.start.matcher(plain).lookingAt());
  }

  /** The errors as quoted lines, without the last {@code shown} lines, which will follow them. */
  String quote(int shown) {
    StringBuilder text = new StringBuilder();
    NavigableMap<Long, String> lines = kept.headMap(count - shown, true);
    lines.forEach(
        (number, line) -> {
          text.append("\n  | ").append(line);
          if (number < count - shown && !lines.containsKey(number + 1)) {
            text.append("\n  ...");
          }
        });
    return text.toString();
  }

  /** What to do, where the tool's own advice does not fit a step. */
  Optional<String> advice() {
    return lacksGitData
        ? Optional.of(
            "If the project takes its version from git, give its source 'keep-git: true'.")
        : Optional.empty();
  }
}
