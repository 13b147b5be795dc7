package dev.varve.tool.init;

import dev.varve.tool.init.project.BuildSystem;
import dev.varve.tool.init.project.BuildSystem.CMakeBuild;
import dev.varve.tool.init.project.BuildSystem.Compiler;
import dev.varve.tool.init.project.BuildSystem.PythonBuild;
import dev.varve.tool.init.project.Dependency;
import dev.varve.tool.init.project.Needs;
import dev.varve.tool.init.project.Needs.Tool;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;

/** Writes the layers below a project. The large ones come first, so that projects share them. */
record StackLayers(RocmBase base, Needs needs, BuildSystem build, YamlLines out) {
  void write() {
    SortedSet<String> others = packages(one -> !one.rocm(), Dependency::packages);
    if (base.isDebian()) {
      debian();
      others.addAll(packages(one -> one.rocm() && isSmall(one), Dependency::packages));
    } else {
      vendor();
      others.add("ccache");
    }
    if (needs.dependencies().containsKey("openmp") && !usesGcc()) {
      others.addAll(base.openmp());
    }
    if (build instanceof PythonBuild) {
      others.addAll(List.of("ca-certificates", "python3-dev", "python3-venv"));
    }
    if (!others.isEmpty()) {
      out.layer("name: libraries").list(4, "packages", others);
    }
    if (base.isDebian()) {
      out.layer("uses: opt-rocm");
    }
    python();
  }

  private void debian() {
    out.layer("name: hip")
        .list(4, "packages", List.of("ccache", "cmake", "g++", "hipcc", "libamdhip64-dev", "make"));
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
    List<String> rocm = new ArrayList<>(List.of("rocm-hip-sdk"));
    rocm.addAll(packages(Dependency::rocm, Dependency::vendor));
    out.layer("uses: rocm")
        .add(4, "with:")
        .add(6, "version: " + base.rocm())
        .list(6, "packages", rocm);
  }

  private void python() {
    boolean torch = needs.dependencies().containsKey("torch");
    if (torch) {
      out.layer("uses: pytorch");
      if (!base.torch().isEmpty()) {
        out.add(4, "with: {version: %s, rocm: %s}".formatted(base.torch(), base.rocm()));
      }
    }
    if (build instanceof PythonBuild python) {
      List<String> listed = python.requirements().stream().map(YamlLines::literal).toList();
      out.layer(
              "name: requirements",
              "They are listed here because the project builds with no network.")
          .add(4, "pip:")
          .add(6, "venv: /opt/venv")
          .list(6, "packages", listed.isEmpty() ? List.of("pip") : listed)
          .add(4, "paths: {PATH: /opt/venv/bin}");
    }
  }

  private boolean usesGcc() {
    return build instanceof CMakeBuild cmake && cmake.compiler() == Compiler.GCC;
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
