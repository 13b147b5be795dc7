package dev.varve.starter;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The two lists of requirements in a {@code pyproject.toml}, in the form that tools write them.
 *
 * @param buildRequirements empty if it names no build system
 */
record PythonProject(List<String> buildRequirements, List<String> dependencies) {
  private static final String STRING = "\"((?:[^\"\\\\\\n]|\\\\.)*+)\"|'([^'\\n]*)'";
  private static final Pattern ITEM = Pattern.compile("\\G(?:[\\s,]|#.*)*+(?:" + STRING + ")");

  static PythonProject read(Path file) throws IOException {
    String text =
        new String(Files.readAllBytes(file), StandardCharsets.UTF_8).replace("\uFEFF", "");
    return new PythonProject(
        list(text, "build-system", "requires"), list(text, "project", "dependencies"));
  }

  boolean isPackage() {
    return !buildRequirements.isEmpty();
  }

  List<String> requirements() {
    // PEP 518 gives this default.
    List<String> build = isPackage() ? buildRequirements : List.of("setuptools");
    return Stream.concat(build.stream(), dependencies.stream()).distinct().toList();
  }

  private static List<String> list(String text, String table, String key) {
    Matcher section =
        Pattern.compile("(?ms)^\\s*\\[\\s*" + table + "\\s*](.*?)(?=^\\s*\\[|\\z)").matcher(text);
    if (!section.find()) {
      return List.of();
    }
    Matcher start = Pattern.compile("(?m)^\\s*" + key + "\\s*=\\s*\\[").matcher(section.group(1));
    if (!start.find()) {
      return List.of();
    }
    return ITEM.matcher(section.group(1).substring(start.end()))
        .results()
        .map(
            item ->
                item.group(1) == null ? item.group(2) : item.group(1).replaceAll("\\\\(.)", "$1"))
        .toList();
  }
}
