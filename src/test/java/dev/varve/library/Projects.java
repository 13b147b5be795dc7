package dev.varve.library;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The stand-in source trees in the test resources. Each installs a record of what it received. */
final class Projects {
  static final Path RESOURCES = Path.of("src/test/resources/dev/varve/library");

  private Projects() {}

  /** A project's files by name, with the {@link #common} ones. */
  static Map<String, String> files(String project) throws IOException {
    Map<String, String> files = read(project);
    files.putAll(common());
    return files;
  }

  static Map<String, String> common() throws IOException {
    return read("common");
  }

  private static Map<String, String> read(String name) throws IOException {
    Path folder = RESOURCES.resolve("projects").resolve(name);
    Map<String, String> files = new TreeMap<>();
    try (Stream<Path> all = Files.walk(folder)) {
      for (Path file : all.filter(Files::isRegularFile).toList()) {
        files.put(folder.relativize(file).toString(), Files.readString(file));
      }
    }
    return files;
  }
}
