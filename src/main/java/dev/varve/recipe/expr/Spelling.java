package dev.varve.recipe.expr;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;

/** Suggests the nearest known name for a misspelled one. */
public final class Spelling {
  private Spelling() {}

  /** The end of a message about an unknown name: the nearest known one, or else all of them. */
  public static String hint(String name, Collection<String> known) {
    if (known.isEmpty()) {
      return "; there are none";
    }
    String typed = name.toLowerCase(Locale.ROOT);
    return known.stream()
        .min(Comparator.comparingInt(candidate -> distance(typed, candidate)))
        .filter(nearest -> distance(typed, nearest) <= Math.max(1, nearest.length() / 3))
        .map(nearest -> "; did you mean '" + nearest + "'?")
        .orElse("; expected one of: " + String.join(", ", known));
  }

  /** Edit distance, in which swapping two neighbours is one edit. */
  private static int distance(String a, String b) {
    int[][] cost = new int[a.length() + 1][b.length() + 1];
    for (int i = 0; i <= a.length(); i++) {
      for (int j = 0; j <= b.length(); j++) {
        if (i == 0 || j == 0) {
          cost[i][j] = i + j;
          continue;
        }
        int replace = cost[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        cost[i][j] = Math.min(replace, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
        if (i > 1
            && j > 1
            && a.charAt(i - 1) == b.charAt(j - 2)
            && a.charAt(i - 2) == b.charAt(j - 1)) {
          cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
      }
    }
    return cost[a.length()][b.length()];
  }
}
