package dev.varve.tool.init.project;

import dev.varve.tool.init.cmake.Values;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The versions that a Python requirement such as {@code torch>=2.6,<2.9} accepts. */
final class VersionRange {
  private static final Pattern CLAUSE =
      Pattern.compile("([<>=~!]=|[<>])\\s*(\\d{1,9}(?:\\.\\d{1,9}){0,2})(\\.\\*)?");

  private VersionRange() {}

  static boolean accepts(String requirement, String version) {
    return CLAUSE
        .matcher(requirement.replaceFirst("[;@].*", ""))
        .results()
        .allMatch(clause -> holds(clause, version));
  }

  private static boolean holds(MatchResult clause, String version) {
    String bound = clause.group(2);
    int order = Values.compareVersions(version, bound);
    boolean same = clause.group(3) == null ? order == 0 : isIn(version, bound);
    return switch (clause.group(1)) {
      case "==" -> same;
      case "!=" -> !same;
      case "~=" -> order >= 0 && isIn(version, bound.replaceFirst("\\.\\d+$", ""));
      case ">=" -> order >= 0;
      case "<=" -> order <= 0;
      case ">" -> order > 0;
      default -> order < 0;
    };
  }

  private static boolean isIn(String version, String series) {
    return (version + ".").startsWith(series + ".");
  }
}
