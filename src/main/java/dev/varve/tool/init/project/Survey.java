package dev.varve.tool.init.project;

import dev.varve.gpu.rocm.Targets;
import dev.varve.tool.init.knowledge.Catalog;
import dev.varve.tool.init.project.BuildSystem.CMakeBuild;
import dev.varve.tool.init.project.BuildSystem.MesonBuild;
import dev.varve.tool.init.project.BuildSystem.UnknownBuild;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * All that {@code init} has learnt of a project.
 *
 * @param hip whether its build must yield device code. In doubt it must, so that none is CPU-only
 *     without a word
 */
public record Survey(BuildSystem build, Needs needs, boolean hip) {
  private static final Pattern SUBMODULE = Pattern.compile("(?m)^\\s*path\\s*=\\s*(.*\\S)");

  public static Survey of(Checkout checkout, Targets targets) {
    Catalog catalog = new Catalog();
    Needs needs = new Needs();
    warnOfEmptySubmodules(checkout, needs);
    SourceScan sources = SourceScan.of(checkout, catalog);
    BuildSystem build =
        new BuildChoice(new Project(checkout, catalog, sources, targets), needs).choose();
    if (build instanceof UnknownBuild) {
      needs.warn(
          "it has no build file that init can read; write the commands that build and install it under 'run' in the layer 'project'");
      sources.report(needs, true);
      return new Survey(build, needs, true);
    }
    if (build instanceof MesonBuild) {
      needs.use("meson");
    }
    if (!build.usesHip() && !sources.hip()) {
      needs.warn(
          "no HIP code was found; if there is some, give the layer 'project' the key 'hip: true'");
      return new Survey(build, needs, false);
    }
    sources.report(needs, !(build instanceof CMakeBuild && build.usesHip()));
    if (!build.usesHip()) {
      needs.warn(
          "it has HIP code, but nothing in %s was seen to turn that on; add the option if the build finds no device code"
              .formatted(build.file()));
    }
    if (!sources.kernels()) {
      needs.warn(
          "no kernel was found in its sources; if it only calls ROCm's libraries, add 'allow: [no-device-code]'");
    }
    return new Survey(build, needs, true);
  }

  private static void warnOfEmptySubmodules(Checkout checkout, Needs needs) {
    String missing =
        "the submodule %s is not checked out; if the build needs it, run 'git submodule update --init --recursive' and init again";
    Matcher submodules =
        SUBMODULE.matcher(checkout.has(".git") ? checkout.text(".gitmodules") : "");
    submodules
        .results()
        .map(path -> path.group(1))
        .filter(path -> !checkout.has(path + "/.git"))
        .findFirst()
        .ifPresent(path -> needs.warn(missing.formatted(path)));
  }
}
