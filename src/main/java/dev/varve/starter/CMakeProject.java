package dev.varve.starter;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a project's CMake files say that it needs. They are searched, not run.
 *
 * @param hipLanguage whether CMake itself compiles HIP, rather than hipcc as the C++ compiler
 * @param packages the names given to {@code find_package}, in lower case
 */
record CMakeProject(boolean hipLanguage, Set<String> packages, boolean installs) {
  private static final Pattern LANGUAGE =
      Pattern.compile("\\b(?i:project|enable_language)\\s*\\((?:[^)]*\\s)?HIP[\\s)]");
  private static final Pattern PACKAGE = Pattern.compile("(?i)\\bfind_package\\s*\\(\\s*([\\w-]+)");
  private static final Pattern INSTALL =
      Pattern.compile("(?i)(\\b|rocm_)install(_targets)?\\s*\\(");

  static CMakeProject read(List<Path> files) throws IOException {
    StringBuilder all = new StringBuilder();
    for (Path file : files) {
      all.append(new String(Files.readAllBytes(file), StandardCharsets.UTF_8)).append('\n');
    }
    String text = all.toString().replaceAll("#.*", "");
    Stream<String> named = PACKAGE.matcher(text).results().map(match -> match.group(1));
    Set<String> packages =
        named.map(name -> name.toLowerCase(Locale.ROOT)).collect(Collectors.toSet());
    return new CMakeProject(LANGUAGE.matcher(text).find(), packages, INSTALL.matcher(text).find());
  }

  boolean usesHip() {
    return hipLanguage || packages.contains("hip");
  }
}
