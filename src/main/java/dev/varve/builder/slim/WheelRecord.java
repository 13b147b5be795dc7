package dev.varve.builder.slim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.varve.format.tar.Name;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A wheel's {@code RECORD}, which lists its files with their hashes. Rows that do not change keep
 * their bytes.
 *
 * @see <a href="https://packaging.python.org/specifications/recording-installed-packages/">The
 *     format</a>
 */
final class WheelRecord {
  /** A path is in quotes if it holds a comma, a quote or a line break. */
  private static final Pattern ROW =
      Pattern.compile("(?:\"((?:[^\"]++|\"\")*+)\"|([^,\\r\\n]++))[^\\r\\n]*+");

  private final Map<Name, String> rows = new LinkedHashMap<>();

  WheelRecord(byte[] contents) {
    for (Matcher row = ROW.matcher(new String(contents, UTF_8)); row.find(); ) {
      String path = row.group(1) == null ? row.group(2) : row.group(1).replace("\"\"", "\"");
      rows.put(Name.of(path), row.group());
    }
  }

  void remove(Name name) {
    rows.remove(name);
  }

  void put(Name name, byte[] sha256, long size) {
    String path = name.text();
    String field = path.matches("[^\",\\r\\n]*") ? path : '"' + path.replace("\"", "\"\"") + '"';
    String hash = Base64.getUrlEncoder().withoutPadding().encodeToString(sha256);
    rows.put(name, field + ",sha256=" + hash + "," + size);
  }

  byte[] bytes() {
    return rows.values().stream().collect(joining("\n", "", "\n")).getBytes(UTF_8);
  }
}
