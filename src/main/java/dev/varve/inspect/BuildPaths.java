package dev.varve.inspect;

import static java.util.stream.Collectors.joining;

import dev.varve.format.tar.Name;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Recognises paths into a step's sources and cache mounts, which its image lacks. */
public final class BuildPaths {
  private static final List<String> ALWAYS = List.of("/src", "/varve");

  /** What the loader, pkg-config, CMake, libtool and Python read paths from. */
  private static final Pattern PATH_FILE =
      Pattern.compile(
          ".*\\.(pc|cmake|la|pth|egg-link)|pyvenv\\.cfg|__editable__.*\\.py|ld\\.so\\.(conf|preload)");

  private static final List<Name> PATH_FOLDERS =
      List.of(Name.of("etc/ld.so.conf.d"), Name.of("etc/profile.d"));

  private final List<String> folders;
  private final Pattern inText;

  public BuildPaths(List<String> mounts) {
    folders =
        Stream.concat(ALWAYS.stream(), mounts.stream().map(mount -> "/" + Name.of(mount).text()))
            .toList();
    // The path must start a word, so that $top/src and "$top"/src are not taken for it.
    inText =
        Pattern.compile(
            "(?:^|^#!|[\\s=:;,(\\[{]|-[IL])[\"']?((?:"
                + folders.stream().map(Pattern::quote).collect(joining("|"))
                + ")(?:/[^\\s\"':;,)\\]}]*|(?=$|[\\s\"':;,)\\]}])))");
  }

  /** Whether a file with this name and first bytes is one whose paths are followed at run time. */
  static boolean reads(Name name, String start) {
    return start.startsWith("#!")
        || PATH_FILE.matcher(name.fileName()).matches()
        || PATH_FOLDERS.contains(name.parent());
  }

  public boolean holds(String path) {
    return folders.stream()
        .anyMatch(folder -> path.equals(folder) || path.startsWith(folder + "/"));
  }

  /** The first such path outside comments. */
  Optional<String> firstIn(String text) {
    if (folders.stream().noneMatch(text::contains)) {
      return Optional.empty();
    }
    boolean script = text.startsWith("#!");
    return text.lines()
        .filter(line -> line.startsWith("#!") || !line.strip().startsWith("#"))
        .flatMap(line -> inText.matcher(line).results())
        .map(found -> found.group(1))
        // A script that names only the folder most likely expects a checkout to be mounted there.
        .filter(path -> !script || !folders.contains(path.replaceFirst("/$", "")))
        .findFirst();
  }
}
