package dev.varve.tool.init.project;

import static dev.varve.tool.init.knowledge.Conventions.USUAL;
import static java.util.stream.Collectors.joining;

import dev.varve.tool.init.knowledge.Catalog;
import dev.varve.tool.init.project.BuildSystem.FixedGpus;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * A project's makefiles or Meson files, which are searched and not run.
 *
 * @param paths the one that the build starts from comes first
 * @param text all of theirs, without comments and with continued lines joined
 */
record BuildFiles(Project project, List<String> paths, String text) {
  static BuildFiles of(Project project, List<String> paths) {
    return new BuildFiles(
        project, paths, paths.stream().map(path -> read(project, path)).collect(joining("\n")));
  }

  private static String read(Project project, String path) {
    return project.checkout().text(path).replace("\\\n", " ").replaceAll("(?m)(^|[ \\t])#.*", "");
  }

  String first() {
    return paths.get(0);
  }

  boolean holds(Pattern pattern) {
    return pattern.matcher(text).find();
  }

  /** Whether they name HIP's tools, a library of ROCm, or a source file with HIP's kernels. */
  boolean useHip() {
    return holds(USUAL.hipInBuildFile())
        || dependencies().stream().anyMatch(key -> Catalog.get(key).rocm())
        || project.checkout().beside(first(), USUAL.sourceFile()).stream()
            .filter(project.sources().deviceFiles()::contains)
            .anyMatch(file -> text.contains(file.substring(file.lastIndexOf('/') + 1)));
  }

  FixedGpus fixedGpus() {
    return new FixedGpus(
        paths.stream()
            .filter(path -> USUAL.fixedGpus().matcher(read(project, path)).find())
            .toList(),
        USUAL.fixedGpus().pattern());
  }

  void report(Needs needs) {
    dependencies().forEach(needs::use);
    if (holds(USUAL.versionFromGit())) {
      needs.readsGitAt(first());
    }
    paths.stream()
        .filter(path -> USUAL.nativeCpu().matcher(read(project, path)).find())
        .findFirst()
        .map(
            path ->
                path
                    + " may compile for this machine's CPU alone; to run the image on others, take 'native' out with 'edits'")
        .ifPresent(needs::warn);
  }

  /** Conditions are not followed, so what would change the base or is optional is left out. */
  private List<String> dependencies() {
    List<String> keys = new ArrayList<>();
    for (Matcher found = USUAL.namesDependency().matcher(text); found.find(); ) {
      boolean optional = found.group("optional") != null;
      IntStream.rangeClosed(1, found.groupCount())
          .mapToObj(found::group)
          .filter(Objects::nonNull)
          .limit(1)
          .flatMap(name -> project.catalog().keys(name).stream())
          .filter(key -> !Catalog.isVendorOnly(key) && !key.equals("torch"))
          .filter(key -> !optional || Catalog.get(key).rocm())
          .forEach(keys::add);
    }
    return keys;
  }
}
