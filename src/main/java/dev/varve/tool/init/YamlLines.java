package dev.varve.tool.init;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.varve.format.oci.Json;
import dev.varve.tool.init.project.Setting;
import java.util.Collection;
import java.util.List;

/** YAML as a person would write it, with comments, which no emitter keeps. */
final class YamlLines {
  private static final int WIDTH = 100;

  private final StringBuilder text = new StringBuilder();

  /** {@code line} is YAML already. */
  YamlLines add(int indent, String line) {
    text.append(line.isEmpty() ? "" : " ".repeat(indent)).append(line).append('\n');
    return this;
  }

  YamlLines comment(int indent, String comment) {
    return add(indent, "# " + oneLine(comment));
  }

  /** Starts an entry of {@code layers}. */
  YamlLines layer(String firstLine, String... comments) {
    if (!text.toString().endsWith("layers:\n")) {
      add(0, "");
    }
    List.of(comments).forEach(comment -> comment(2, comment));
    return add(2, "- " + firstLine);
  }

  /** On one line if it fits. */
  YamlLines list(int indent, String key, Collection<String> items) {
    String line =
        key + ": " + items.stream().map(YamlLines::scalar).collect(joining(", ", "[", "]"));
    if (indent + line.length() <= WIDTH) {
      return add(indent, line);
    }
    add(indent, key + ":");
    items.forEach(item -> add(indent + 2, "- " + scalar(item)));
    return this;
  }

  YamlLines script(int indent, String key, List<String> lines) {
    add(indent, key + ": |");
    lines.forEach(line -> add(indent + 2, oneLine(line)));
    return this;
  }

  /** A mapping, unless it would be empty. */
  YamlLines settings(int indent, String key, List<Setting> settings) {
    if (!settings.isEmpty()) {
      add(indent, key + ":");
    }
    for (Setting setting : settings) {
      String entry = scalar(setting.name()) + ": " + scalar(setting.value());
      add(indent + 2, entry + " # " + oneLine(setting.reason()));
    }
    return this;
  }

  /** JSON's strings are YAML's too. */
  static String scalar(String value) {
    return value.matches("[\\w./][\\w./+-]*") ? value : new String(Json.bytes(value), UTF_8);
  }

  /** A project's own text, kept from being read as an expression. */
  static String literal(String value) {
    return value.replace("${{", "${{ '${{' }}");
  }

  static String oneLine(String text) {
    return text.replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]", "?");
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
