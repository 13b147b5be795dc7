package dev.varve.tool.init.project;

import static dev.varve.tool.init.knowledge.Conventions.USUAL;
import static java.util.stream.Collectors.toSet;

import com.google.common.base.Ascii;
import com.google.common.collect.Lists;
import dev.varve.tool.init.cmake.ListFiles;
import dev.varve.tool.init.cmake.Trace;
import dev.varve.tool.init.cmake.Trace.Call;
import dev.varve.tool.init.cmake.Trace.Failure;
import dev.varve.tool.init.cmake.Trace.Lookup;
import dev.varve.tool.init.cmake.Values;
import dev.varve.tool.init.knowledge.Catalog;
import dev.varve.tool.init.project.BuildSystem.CMakeBuild;
import dev.varve.tool.init.project.Needs.Tool;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** What a CMake project needs, read from the dry run with the options that suit it best. */
record CMakeSurvey(String file, CMakeTrial trial, Catalog catalog) implements NativeSurvey {
  private static final int MAX_WARNINGS = 5;
  private static final int MAX_QUOTED = 160;

  static CMakeSurvey of(Project project, String file) {
    CMakeTrial start =
        CMakeTrial.of(new ListFiles(project.checkout(), Checkout.folderOf(file)), project);
    return new CMakeSurvey(file, OptionTuning.tune(start, project.targets()), project.catalog());
  }

  @Override
  public boolean usesHip() {
    return trial.reach() > 0;
  }

  @Override
  public CMakeBuild report(Needs needs) {
    Trace trace = trial.trace();
    dependencies(needs);
    oldestRocm(needs);
    trial
        .calls(USUAL.download())
        .filter(Call::certain)
        .filter(call -> !call.name().equals("fetchcontent_declare") || isFetched(call.argument(0)))
        .forEach(call -> needs.downloadsAt(call.place()));
    trial.calls(USUAL.versionFromGit()).forEach(call -> needs.readsGitAt(call.place()));
    trial.sureFailures().stream()
        .map(CMakeSurvey::describe)
        .distinct()
        .limit(MAX_WARNINGS)
        .forEach(needs::warn);

    boolean oldPolicies = false;
    for (Call call : trace.calls("cmake_minimum_required").toList()) {
      String range = call.argument(1);
      needs.atLeast(Tool.CMAKE, range.replaceFirst("\\.\\.\\..*", ""), call.place());
      oldPolicies |= Values.compareVersions(range.replaceFirst(".*\\.\\.\\.", ""), "3.5") < 0;
    }
    List<Setting> options = new ArrayList<>();
    for (Setting setting : trial.settings()) {
      String bare = SwitchSearch.bare(setting.name());
      if (bare.equals(setting.name())) {
        options.add(setting);
      } else {
        needs.export(new Setting(bare, setting.value(), setting.reason()));
      }
    }
    trace.undefined().stream()
        .filter(name -> name.startsWith("ENV{") && usesHip())
        .map(SwitchSearch::bare)
        .filter(USUAL.rocmFolder().asMatchPredicate())
        .forEach(name -> needs.export(Setting.rocmFolder(name)));
    boolean installs = trace.calls().stream().anyMatch(call -> call.name().contains("install"));
    return new CMakeBuild(file, usesHip(), trial.compiler(), options, installs, oldPolicies);
  }

  private boolean isFetched(String content) {
    return trial
        .trace()
        .calls("fetchcontent_makeavailable", "fetchcontent_populate")
        .flatMap(call -> call.arguments().stream())
        .anyMatch(name -> name.equalsIgnoreCase(content) || !Values.isKnown(name));
  }

  private void dependencies(Needs needs) {
    Trace trace = trial.trace();
    Set<String> own =
        trace
            .calls("add_library", "project")
            .filter(call -> !call.arguments().contains("IMPORTED"))
            .map(call -> call.argument(0).toLowerCase(Locale.ROOT).replaceFirst(".*::", ""))
            .collect(toSet());
    for (Lookup lookup : trace.lookups()) {
      lookup.names().stream()
          .flatMap(name -> catalog.keys(name).stream())
          .filter(key -> lookup.required() || lookup.call().certain() || isPackagedRocm(key))
          .filter(key -> lookup.required() || !Catalog.isVendorOnly(key))
          .findFirst()
          .ifPresent(needs::use);
    }
    trace
        .calls("target_link_libraries", "link_libraries")
        .flatMap(
            call ->
                call.arguments().stream().filter(name -> call.certain() || catalog.isRocm(name)))
        .map(name -> name.replaceFirst(".*/", ""))
        .filter(name -> !own.contains(name.toLowerCase(Locale.ROOT).replaceFirst(".*::", "")))
        // An imported target has had its lookup, if it was not made by the project.
        .filter(name -> !name.contains("::") || catalog.isRocm(name))
        .flatMap(name -> catalog.keys(name).stream())
        .forEach(needs::use);
    if (trace.calls("pkg_check_modules", "pkg_search_module").findAny().isPresent()) {
      needs.use("pkg-config");
    }
  }

  private static boolean isPackagedRocm(String key) {
    return Catalog.get(key).rocm() && !Catalog.isVendorOnly(key);
  }

  /** Goes back through ROCm's releases until the project objects, or leaves HIP out. */
  private void oldestRocm(Needs needs) {
    Set<String> anyway =
        trial.trace().failures().stream().map(failure -> failure.call().place()).collect(toSet());
    List<String> releases = Lists.reverse(USUAL.rocmReleases());
    for (int i = 1; usesHip() && i < releases.size(); i++) {
      CMakeTrial older = trial.withRocm(releases.get(i));
      Optional<String> objection =
          older.trace().failures().stream()
              .map(failure -> failure.call().place())
              .filter(place -> !anyway.contains(place))
              .findFirst();
      if (objection.isPresent() || older.reach() < trial.reach()) {
        needs.atLeast(Tool.ROCM, releases.get(i - 1), objection.orElse("its CMake files"));
        return;
      }
    }
  }

  private static String describe(Failure failure) {
    String message = failure.message().replace(Values.UNKNOWN, "?").replaceAll("\\s+", " ").strip();
    return "CMake may stop at %s: %s"
        .formatted(failure.call().place(), Ascii.truncate(message, MAX_QUOTED, "..."));
  }
}
