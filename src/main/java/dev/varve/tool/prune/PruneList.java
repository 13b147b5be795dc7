package dev.varve.tool.prune;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.io.MoreFiles;
import dev.varve.InputException;
import dev.varve.Varve;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** The paths that may be removed, as patterns below a host's root. */
public final class PruneList {
  private static final Pattern WILDCARD = Pattern.compile("[*?\\[{]");

  /** Each pattern, as a matcher for each of its components. */
  private final List<List<PathMatcher>> patterns = new ArrayList<>();

  private PruneList() {}

  /** The built-in list, and the lines of each of {@code files}. */
  public static PruneList with(List<Path> files) throws IOException {
    PruneList list = new PruneList();
    list.add(Varve.resource(PruneList.class, "prune-list.txt"), "the built-in list");
    for (Path file : files) {
      if (!Files.isReadable(file) || Files.isDirectory(file)) {
        throw new InputException(
            "the list " + file + " cannot be read; name a text file with one path a line");
      }
      list.add(new String(Files.readAllBytes(file), UTF_8), file.toString());
    }
    return list;
  }

  private void add(String text, String source) {
    List<String> lines = text.replace("\uFEFF", "").lines().map(String::strip).toList();
    for (int i = 0; i < lines.size(); i++) {
      if (!lines.get(i).isEmpty() && !lines.get(i).startsWith("#")) {
        patterns.add(parse(lines.get(i), source + ":" + (i + 1)));
      }
    }
  }

  private static List<PathMatcher> parse(String line, String place) {
    List<String> components = Splitter.on('/').omitEmptyStrings().splitToList(line);
    if (components.contains("..") || components.contains(".")) {
      throw new InputException(
          "%s: '%s' holds '.' or '..'; write the whole path from the root".formatted(place, line));
    }
    if (components.isEmpty() || WILDCARD.matcher(components.get(0)).find()) {
      throw new InputException(
          "%s: '%s' could remove the whole system; spell out its first folder"
              .formatted(place, line));
    }
    try {
      return components.stream()
          .map(component -> FileSystems.getDefault().getPathMatcher("glob:" + component))
          .toList();
    } catch (PatternSyntaxException e) {
      throw new InputException(
          "%s: '%s' is not a path pattern: %s".formatted(place, line, e.getDescription()), e);
    }
  }

  /** What matches below {@code root}, reached through no symlink. None lies inside another. */
  List<Path> find(Path root) throws IOException {
    TreeSet<Path> found = new TreeSet<>();
    for (List<PathMatcher> pattern : patterns) {
      descend(root, pattern, found);
    }
    return found.stream()
        .filter(path -> found.headSet(path).stream().noneMatch(path::startsWith))
        .toList();
  }

  private static void descend(Path path, List<PathMatcher> rest, Set<Path> found)
      throws IOException {
    if (rest.isEmpty()) {
      found.add(path);
      return;
    }
    for (Path child : children(path)) {
      if (rest.get(0).matches(child.getFileName())) {
        descend(child, rest.subList(1, rest.size()), found);
      }
    }
  }

  /** Nothing for a file, for a symlink, and for a folder that may not be read. */
  static List<Path> children(Path folder) throws IOException {
    if (!Files.isDirectory(folder, LinkOption.NOFOLLOW_LINKS)) {
      return List.of();
    }
    try {
      return MoreFiles.listFiles(folder).stream().sorted().toList();
    } catch (AccessDeniedException e) {
      return List.of();
    }
  }
}
