package dev.varve.format.layer;

import com.google.common.base.Splitter;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The symbolic links of a file system that lead to folders. A layer names each file by its real
 * path, so a pattern such as {@code /opt/rocm/lib} must be spelled anew before it can match.
 *
 * @param targets the real folder that each link leads to
 */
public record FolderLinks(SortedMap<Name, Name> targets) {
  /**
   * A pattern in every spelling.
   *
   * @param links a pattern for each link through which the files are reached
   */
  public record Followed(List<String> patterns, List<String> links) {}

  public static FolderLinks of(Tree tree) {
    SortedMap<Name, Name> targets = new TreeMap<>();
    for (Name link : tree.symlinks()) {
      tree.resolve(link).filter(tree::isFolder).ifPresent(folder -> targets.put(link, folder));
    }
    return new FolderLinks(targets);
  }

  /**
   * Whether a pattern names a folder that could be a link. No link is followed from a {@code **}
   * on.
   */
  public static boolean mayCross(String pattern) {
    return components(pattern).stream().limit(1).anyMatch(first -> !first.contains("**"));
  }

  /**
   * Follows the links in a pattern; one that the pattern ends in, only if {@code atEnd} accepts it.
   */
  public Followed follow(String pattern, Predicate<Name> atEnd) {
    Set<String> patterns = new LinkedHashSet<>(List.of(pattern));
    Set<Name> reached = new HashSet<>();
    follow(components(pattern), 0, atEnd, patterns, reached);
    // Debian's alternatives make a chain of links to one folder, which is of use only whole.
    return new Followed(
        List.copyOf(patterns),
        targets.entrySet().stream()
            .filter(link -> reached.contains(link.getValue()))
            .map(link -> literal(link.getKey()))
            .toList());
  }

  private void follow(
      List<String> components,
      int real,
      Predicate<Name> atEnd,
      Set<String> patterns,
      Set<Name> reached) {
    for (int depth = real + 1;
        depth <= components.size() && !components.get(depth - 1).contains("**");
        depth++) {
      Globs prefix = Globs.of(List.of(join(components.subList(0, depth))));
      List<String> rest = components.subList(depth, components.size());
      for (Map.Entry<Name, Name> link : targets.entrySet()) {
        Name name = link.getKey();
        if (prefix.matches(name)
            && !prefix.matches(name.parent())
            && (!rest.isEmpty() || atEnd.test(name))) {
          List<String> folder = components(literal(link.getValue()));
          List<String> spelled = Stream.concat(folder.stream(), rest.stream()).toList();
          reached.add(link.getValue());
          if (patterns.add(join(spelled))) {
            follow(spelled, folder.size(), atEnd, patterns, reached);
          }
        }
      }
    }
  }

  private static List<String> components(String pattern) {
    return Splitter.on('/')
        .omitEmptyStrings()
        .splitToStream(pattern)
        .filter(component -> !component.equals("."))
        .toList();
  }

  private static String join(List<String> components) {
    return "/" + String.join("/", components);
  }

  /** The pattern for one name. */
  public static String literal(Name name) {
    return "/" + name.text().replaceAll("[\\\\*?\\[]", "\\\\$0");
  }
}
