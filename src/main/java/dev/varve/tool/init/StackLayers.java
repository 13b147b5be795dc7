package dev.varve.tool.init;

import dev.varve.tool.init.knowledge.Dependency;
import dev.varve.tool.init.project.BuildSystem;
import dev.varve.tool.init.project.BuildSystem.PythonBuild;
import dev.varve.tool.init.project.Needs;
import dev.varve.tool.init.project.Needs.Tool;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Writes the layers below a project. The large ones come first, so that projects share them. */
record StackLayers(RocmBase base, Needs needs, BuildSystem build, YamlLines out) {
  private static final String NEEDED = "runtime: needed";

  void write() {
    SortedSet<String> others = packages(one -> !one.rocm(), Dependency::packages);
    if (base.isDebian()) {
      debian();
      others.addAll(packages(one -> one.rocm() && isSmall(one), Dependency::packages));
    } else {
      vendor();
      others.add("ccache");
    }
    if (usesOpenMp()) {
      others.addAll(base.openmp());
    }
    if (build instanceof PythonBuild) {
      others.addAll(List.of("ca-certificates", "python3-dev", "python3-venv"));
    }
    if (!others.isEmpty()) {
      out.layer("name: libraries").list(4, "packages", others).add(4, NEEDED);
    }
    if (base.isDebian()) {
      out.layer("uses: opt-rocm");
    }
    python();
  }

  private void debian() {
    out.layer("name: hip")
        .list(4, "packages", List.of("ccache", "cmake", "g++", "hipcc", "libamdhip64-dev", "make"))
        .add(4, NEEDED);
    SortedSet<String> libraries =
        packages(one -> one.rocm() && !isSmall(one), Dependency::packages);
    if (libraries.isEmpty()) {
      return;
    }
    out.layer("name: rocm-libraries");
    if (Collections.disjoint(libraries, base.fromSid())) {
      out.list(4, "packages", libraries);
    } else {
      out.add(4, "packages:")
          .list(6, "install", libraries)
          .comment(6, "For those that " + base.suite() + " lacks.")
          .add(6, "repositories: [{suite: sid}]");
    }
    out.add(4, NEEDED);
  }

  private void vendor() {
    out.layer(
            "name: certificates", "The base has none, and AMD's repositories are served over TLS.")
        .add(4, "packages: [ca-certificates]")
        .layer("uses: toolchain")
        .layer("uses: cmake");
    needs
        .oldest(Tool.CMAKE)
        .filter(floor -> !needs.accepts(Tool.CMAKE, base.cmake()))
        // The first release of a series may be missing from pip, but never the series.
        .map(floor -> floor.version().major() + "." + floor.version().minor())
        .ifPresent(series -> out.add(4, "with: {version: " + series + "}"));
    List<String> more = new ArrayList<>(packages(Dependency::rocm, Dependency::vendor));
    out.layer("uses: rocm")
        .add(4, "with:")
        .add(6, "version: " + base.rocm())
        .list(6, "packages", Stream.concat(Stream.of("rocm-hip-sdk"), more.stream()).toList());
    if (usesOpenMp()) {
      more.add("rocm-openmp-sdk");
    }
    more.add(0, "rocm-hip-libraries");
    out.list(6, "runtime-packages", more).add(4, NEEDED);
  }

  private void python() {
    if (needs.usesTorch()) {
      out.layer("uses: pytorch")
          .add(4, "with: {version: %s, rocm: %s}".formatted(base.torch(), base.rocm()));
    }
    if (build instanceof PythonBuild python) {
      out.layer("name: requirements");
      pip(python.requirements().isEmpty() ? List.of("pip") : python.requirements());
      out.add(4, "paths: {PATH: /opt/venv/bin}");
      if (!python.buildRequirements().isEmpty()) {
        out.layer(
            "name: build-requirements",
            "They are listed here because the project builds with no network.");
        pip(python.buildRequirements());
        out.add(4, "runtime: []");
      }
    }
  }

  private void pip(List<String> requirements) {
    out.add(4, "pip:")
        .add(6, "venv: /opt/venv")
        .list(6, "packages", requirements.stream().map(YamlLines::literal).toList());
  }

  /** Whatever compiles the C++ files, Clang compiles the HIP ones, and it has its own OpenMP. */
  private boolean usesOpenMp() {
    return needs.dependencies().containsKey("openmp");
  }

  private static boolean isSmall(Dependency dependency) {
    return dependency.headers()
        || dependency.packages().stream().noneMatch(p -> p.startsWith("lib"));
  }

  private SortedSet<String> packages(
      Predicate<Dependency> which, Function<Dependency, List<String>> names) {
    SortedSet<String> packages = new TreeSet<>();
    needs.dependencies().values().stream()
        .filter(which.and(base::has))
        .forEach(dependency -> packages.addAll(names.apply(dependency)));
    return packages;
  }
}
