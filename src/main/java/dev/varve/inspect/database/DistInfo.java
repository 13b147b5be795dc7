package dev.varve.inspect.database;

import dev.varve.format.tar.Name;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A Python distribution's {@code .dist-info} folder.
 *
 * @param project in the spelling of PEP 503
 */
public record DistInfo(Name folder, String project, String version) {
  private static final Pattern FOLDER = Pattern.compile("(.+)-([^-]+)\\.dist-info");

  /** The first field of a line of CSV. */
  private static final Pattern RECORD_PATH = Pattern.compile("\"((?:[^\"]|\"\")*+)\"|[^,]+");

  /** The distribution whose folder holds a file, if that is its {@code fileName}. */
  public static Optional<DistInfo> owning(Name file, String fileName) {
    if (!file.fileName().equals(fileName)) {
      return Optional.empty();
    }
    Matcher folder = FOLDER.matcher(file.parent().fileName());
    return folder.matches()
        ? Optional.of(new DistInfo(file.parent(), normalise(folder.group(1)), folder.group(2)))
        : Optional.empty();
  }

  public static String normalise(String project) {
    return project.replaceAll("[-_.]+", "-").toLowerCase(Locale.ROOT);
  }

  public Name file(String name) {
    return folder.resolve(Name.of(name));
  }

  /** The folder that it is installed in, such as site-packages. */
  public Name site() {
    return folder.parent();
  }

  /** The absolute paths that the lines of its RECORD name. */
  public List<String> paths(List<String> record) {
    List<String> paths = new ArrayList<>();
    for (String line : record) {
      Matcher field = RECORD_PATH.matcher(line);
      if (field.lookingAt()) {
        String path = field.group(1) == null ? field.group() : field.group(1).replace("\"\"", "\"");
        paths.add(path.startsWith("/") ? path : "/" + site().text() + "/" + path);
      }
    }
    return paths;
  }

  public InstalledPackage identity() {
    return new InstalledPackage("pypi", project, version, "");
  }

  @Override
  public String toString() {
    return project + " " + version;
  }
}
