package dev.varve.tool.init.project;

import static dev.varve.tool.init.knowledge.Conventions.USUAL;

import com.google.common.base.Suppliers;
import dev.varve.tool.init.project.BuildSystem.UnknownBuild;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Chooses among the builds that a checkout offers: the first that leads to HIP, or else the first.
 */
record BuildChoice(Project project, Needs needs) {
  private static final String CMAKE = "CMakeLists.txt";
  private static final String MESON = "meson.build";
  private static final int MAX_FOLDERS = 20;

  BuildSystem choose() {
    List<Supplier<NativeSurvey>> offered = buildFiles().stream().map(this::lazily).toList();
    Optional<NativeSurvey> best = best(offered.stream());
    Optional<PythonSurvey> python =
        PythonSurvey.of(project.checkout(), needs).filter(found -> wins(found, best));
    if (python.isPresent()) {
      Optional<NativeSurvey> inner =
          best(offered.stream().filter(build -> python.get().runs(build.get())));
      return python.get().report(needs, inner.map(build -> build.report(needs)));
    }
    best.map(NativeSurvey::file)
        .filter(file -> file.contains("/") && !USUAL.isNamedForHip(file) && offered.size() > 1)
        .ifPresent(
            file ->
                needs.warn(
                    "it has several builds, of which "
                        + file
                        + " was taken; for another, run init in its folder"));
    return best.map(build -> build.report(needs)).orElseGet(UnknownBuild::new);
  }

  private static Optional<NativeSurvey> best(Stream<Supplier<NativeSurvey>> builds) {
    List<Supplier<NativeSurvey>> all = builds.toList();
    return Stream.concat(all.stream().filter(build -> build.get().usesHip()), all.stream())
        .findFirst()
        .map(Supplier::get);
  }

  /** Beside a native build, a package of pure Python is a project's scripts. */
  private static boolean wins(PythonSurvey python, Optional<NativeSurvey> rival) {
    if (rival.isPresent() && rival.get().usesHip()) {
      return python.isPackage()
          && python.compiles()
          && (python.runs(rival.get())
              || rival.get() instanceof MakeSurvey
              || python.setup().mentionsHip());
    }
    // Many packages have a makefile for their chores.
    return python.isPackage()
        || (python.isNamed() && rival.stream().allMatch(MakeSurvey.class::isInstance));
  }

  /**
   * Those at the top, then those of the folders in it, where one that is named for HIP comes first.
   */
  private List<String> buildFiles() {
    Checkout checkout = project.checkout();
    List<String> files = new ArrayList<>();
    Stream.of(CMAKE, AutotoolsSurvey.FILE, MESON).filter(checkout::has).forEach(files::add);
    // Their makefiles are generated, and their folders are parts of the whole.
    boolean whole = !files.isEmpty();
    List<String> makefiles = checkout.named(USUAL.makefile().pattern());
    if (!checkout.has(AutotoolsSurvey.FILE) && !checkout.has("CMakeCache.txt")) {
      hipFirst(makefiles.stream().filter(file -> !file.contains("/"))).forEach(files::add);
    }
    if (!whole) {
      Stream<String> projects =
          Stream.of(CMAKE, MESON)
              .flatMap(name -> checkout.named(name).stream())
              .filter(file -> checkout.text(file).matches("(?ism).*^\\s*project\\s*\\(.*"));
      hipFirst(
              Stream.concat(projects, makefiles.stream())
                  .filter(
                      file ->
                          file.matches("[^/]+/[^/]+")
                              && !USUAL.sideFolder().matcher(file).matches()))
          .limit(MAX_FOLDERS)
          .forEach(files::add);
    }
    return files;
  }

  /** Other variants, such as Makefile.cuda, are for something else. */
  private static Stream<String> hipFirst(Stream<String> files) {
    return files
        .filter(
            file ->
                !file.matches("(?i)(.*/)?(gnu)?makefile[._-][^/]*") || USUAL.isNamedForHip(file))
        .sorted(Comparator.comparing(file -> !USUAL.isNamedForHip(file)));
  }

  /** A survey of CMake files takes many dry runs, so none is made before it is asked for. */
  private Supplier<NativeSurvey> lazily(String file) {
    return Suppliers.memoize(
        () ->
            switch (file.substring(file.lastIndexOf('/') + 1)) {
              case CMAKE -> CMakeSurvey.of(project, file);
              case MESON -> MesonSurvey.of(project, file);
              case AutotoolsSurvey.FILE -> AutotoolsSurvey.of(project.checkout());
              default -> MakeSurvey.of(project, file);
            });
  }
}
