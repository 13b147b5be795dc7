package dev.varve.inspect.database;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.VarveException;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.Name;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A conda package, as the name of its archive or of its file in {@code conda-meta} tells it. */
public record CondaRecord(String name, String version, String build) {
  private static final Pattern FILE =
      Pattern.compile("(.+)-([^-]+)-([^-]+)\\.(json|conda|tar\\.bz2)");

  /** The package that a file records, if it is such a one. */
  public static Optional<CondaRecord> of(Name file) {
    return file.latin1().endsWith(".json")
            && file.parent().fileName().equals("conda-meta")
            && FILE.matcher(file.fileName()).matches()
        ? Optional.of(ofFile(file.fileName()))
        : Optional.empty();
  }

  public static CondaRecord ofFile(String fileName) {
    Matcher parts = FILE.matcher(fileName);
    return parts.matches()
        ? new CondaRecord(parts.group(1), parts.group(2), parts.group(3))
        : new CondaRecord(fileName, "", "");
  }

  /** The absolute paths that a record's text names. A damaged one names none. */
  public static List<String> paths(Name file, String text) {
    try {
      return Json.read(text.getBytes(UTF_8), JsonNode.class, file.toString())
          .path("files")
          .valueStream()
          .map(path -> "/" + file.parent().parent().text() + "/" + path.asText())
          .toList();
    } catch (VarveException damaged) {
      return List.of();
    }
  }

  public InstalledPackage identity() {
    return new InstalledPackage("conda", name, version, build);
  }
}
