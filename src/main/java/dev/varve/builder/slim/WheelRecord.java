package dev.varve.builder.slim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.varve.format.tar.Name;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A wheel's {@code RECORD}, which lists its files with their hashes. Rows that do not change keep
 * their bytes.
 *
 * @see <a href="https://packaging.python.org/specifications/recording-installed-packages/">The
 *     format</a>
 */
final class WheelRecord {
  private final Map<Name, String> rows = new LinkedHashMap<>();

  WheelRecord(byte[] contents) {
    new String(contents, UTF_8)
        .lines()
        .filter(row -> !row.isBlank())
        .forEach(row -> rows.put(path(row), row));
  }

  /** The first of three fields. Only that can hold a comma, and is then in quotes. */
  private static Name path(String row) {
    String field = row.replaceFirst(",[^,]*,[^,]*$", "");
    return Name.of(
        field.matches("\".*\"")
            ? field.substring(1, field.length() - 1).replace("\"\"", "\"")
            : field);
  }

  void remove(Name name) {
    rows.remove(name);
  }

  void put(Name name, byte[] sha256, long size) {
    String path = name.text();
    String field = path.matches("[^\",]*") ? path : '"' + path.replace("\"", "\"\"") + '"';
    String hash = Base64.getUrlEncoder().withoutPadding().encodeToString(sha256);
    rows.put(name, field + ",sha256=" + hash + "," + size);
  }

  byte[] bytes() {
    return rows.values().stream().collect(joining("\n", "", "\n")).getBytes(UTF_8);
  }
}
