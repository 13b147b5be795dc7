package dev.varve.recipe.stage;

import com.google.common.base.Splitter;
import dev.varve.InputException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The {@code --chmod} of a copy: an octal mode, or clauses such as {@code u+x,go=rX}. */
public record FileMode(String text) {
  private static final String CHANGE = "([-+=])([ugo]|[rwxXst]*)";
  private static final Pattern CLAUSE = Pattern.compile("([ugoa]*)((?:" + CHANGE + ")+)");
  private static final Pattern CHANGES = Pattern.compile(CHANGE);

  /** An empty text keeps every mode. */
  public FileMode {
    if (!text.matches("0*[0-7]{0,4}")
        && !Splitter.on(',').splitToStream(text).allMatch(CLAUSE.asMatchPredicate())) {
      throw new InputException("--chmod takes a mode such as 755 or u+x,go=rX, not '" + text + "'");
    }
  }

  private boolean isOctal() {
    return !text.isEmpty() && Character.isDigit(text.charAt(0));
  }

  /** That of the folders which a copy has to make. */
  public int ofNewFolder() {
    return isOctal() ? Integer.parseInt(text, 8) & 0777 : 0755;
  }

  public int appliedTo(int original, boolean folder) {
    int mode = isOctal() ? Integer.parseInt(text, 8) : original;
    for (Matcher clause = CLAUSE.matcher(text); clause.find(); ) {
      int who =
          clause.group(1).isEmpty()
              ? 07777
              : clause.group(1).chars().map(FileMode::classOf).reduce(0, (a, b) -> a | b);
      for (Matcher change = CHANGES.matcher(clause.group(2)); change.find(); ) {
        int bits = 0;
        for (char letter : change.group(2).toCharArray()) {
          bits |= who & bitsOf(letter, mode, folder || (original & 0111) != 0);
        }
        mode =
            switch (change.group(1)) {
              case "+" -> mode | bits;
              case "-" -> mode & ~bits;
              default -> (mode & ~who) | bits;
            };
      }
    }
    return mode;
  }

  private static int classOf(int letter) {
    return switch (letter) {
      case 'u' -> 04700;
      case 'g' -> 02070;
      case 'o' -> 01007;
      default -> 07777;
    };
  }

  private static int bitsOf(char letter, int mode, boolean executable) {
    return switch (letter) {
      case 'r' -> 0444;
      case 'w' -> 0222;
      case 'x' -> 0111;
      case 'X' -> executable ? 0111 : 0;
      case 's' -> 06000;
      case 't' -> 01000;
      default -> 0111 * ((mode >> (3 * "ogu".indexOf(letter))) & 7);
    };
  }
}
