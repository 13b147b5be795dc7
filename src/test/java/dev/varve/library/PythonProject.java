package dev.varve.library;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A stand-in Python distribution.
 *
 * @param metadata more lines for its METADATA
 * @param scripts its console scripts, which all call {@code main} in its one package
 * @param code that package's {@code __init__.py}
 */
record PythonProject(
    String name, String version, String metadata, List<String> scripts, String code) {
  static PythonProject empty(String name, String version) {
    return new PythonProject(name, version, "", List.of(), "");
  }

  String stem() {
    return module() + "-" + version;
  }

  /** The files of its wheel, each name after {@code top}. */
  Map<String, String> contents(String top) {
    String info = top + stem() + ".dist-info/";
    Map<String, String> files = new TreeMap<>();
    files.put(top + module() + "/__init__.py", code);
    files.put(
        info + "METADATA",
        "Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s".formatted(name, version, metadata));
    files.put(info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n");
    files.put(info + "RECORD", "");
    files.put(
        info + "entry_points.txt",
        scripts.stream()
            .map(script -> script + " = " + module() + ":main\n")
            .collect(joining("", "[console_scripts]\n", "")));
    return files;
  }

  private String module() {
    return name.replace('-', '_');
  }
}
