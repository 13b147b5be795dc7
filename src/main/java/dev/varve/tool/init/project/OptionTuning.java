package dev.varve.tool.init.project;

import static dev.varve.tool.init.knowledge.Conventions.USUAL;

import dev.varve.gpu.rocm.Targets;
import dev.varve.tool.init.cmake.Trace;
import dev.varve.tool.init.cmake.Trace.Failure;
import dev.varve.tool.init.cmake.Trace.Option;
import dev.varve.tool.init.project.BuildSystem.Compiler;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Chooses a CMake project's options. Each change stays only if a dry run is no worse for it. */
final class OptionTuning {
  private static final int MAX_REPAIRS = 8;

  private CMakeTrial trial;

  private OptionTuning(CMakeTrial start) {
    trial = start;
  }

  static CMakeTrial tune(CMakeTrial start, Targets targets) {
    OptionTuning tuning = new OptionTuning(SwitchSearch.turnHipOn(start));
    if (tuning.trial.reach() > 0) {
      tuning.turnOff(USUAL.rivalSwitch(), "it is for another vendor's GPUs");
      tuning.passTargets(targets);
    }
    USUAL.unwanted().forEach((reason, names) -> tuning.turnOff(names, reason));
    tuning.chooseCompiler();
    for (int i = 0; i < MAX_REPAIRS; i++) {
      Optional<CMakeTrial> repaired = tuning.repaired();
      if (repaired.isEmpty()) {
        break;
      }
      tuning.trial = repaired.get();
    }
    return tuning.trial;
  }

  private void turnOff(Pattern names, String reason) {
    for (String name : trial.onByDefault().filter(names.asMatchPredicate()).toList()) {
      keepUnlessWorse(trial.with(new Setting(name, "OFF", reason)));
    }
  }

  private void keepUnlessWorse(CMakeTrial changed) {
    if (changed.isNoWorseThan(trial)) {
      trial = changed;
    }
  }

  private void passTargets(Targets targets) {
    Trace trace = trial.trace();
    USUAL.cmakeTargets().forEach(name -> passTargets(name, ""));
    for (Option option : trace.options().values()) {
      String name = option.name();
      if (USUAL.cmakeTargets().contains(name)) {
        continue;
      }
      if (!option.flag() && USUAL.takesTargets(name, option.preset())) {
        passTargets(name, option.preset());
      } else if (option.flag() && targets.processors().stream().anyMatch(gpu -> names(name, gpu))) {
        trial = trial.with(new Setting(name, "ON", "names a GPU; change it with 'targets'"));
      }
    }
    for (String name : trace.undefined()) {
      String bare = SwitchSearch.bare(name);
      // What the project goes on to set is its own affair, unless it first asks the user.
      boolean own = trace.calls("set", "list").anyMatch(call -> call.arguments().contains(name));
      boolean asked = trace.calls().stream().anyMatch(call -> call.guards().contains(bare));
      if (!trace.options().containsKey(name) && USUAL.takesTargets(bare, "") && (asked || !own)) {
        passTargets(name, "");
      }
    }
  }

  /** Tries each separator, and takes the first with which every GPU gets to the compiler. */
  private void passTargets(String name, String example) {
    if (trial.sets(name)) {
      return;
    }
    String likeliest = Separator.inExample(example).orElse(";");
    String separator =
        Stream.of(likeliest, ";", ",", " ")
            .distinct()
            .filter(between -> !trial.garbles(name, between))
            .findFirst()
            .orElse(likeliest);
    if (!separator.equals(";") || !USUAL.cmakeTargets().contains(name)) {
      keepUnlessWorse(trial.with(Setting.targets(name, separator)));
    }
  }

  private static boolean names(String option, String gpu) {
    return option.toLowerCase(Locale.ROOT).endsWith("_" + gpu);
  }

  /** hipcc takes every C++ file for HIP, which is slow, so it is the last resort. */
  private void chooseCompiler() {
    CMakeTrial gcc = trial.with(Compiler.GCC);
    if (trial.reach() == 0) {
      trial = gcc;
    } else if (gcc.calls(USUAL.ownHipCompiler()).findAny().isPresent()) {
      if (gcc.calls(USUAL.needsHipCxx()).findAny().isEmpty() && gcc.isNoWorseThan(trial)) {
        trial = gcc;
      } else {
        keepUnlessWorse(trial.with(Compiler.CLANG));
      }
    }
  }

  /** A trial with fewer failures, by a change to an option that led to one. */
  private Optional<CMakeTrial> repaired() {
    List<Failure> failures = trial.sureFailures();
    return failures.stream()
        .flatMap(this::remedies)
        .map(trial::with)
        .filter(tried -> tried.isNoWorseThan(trial) && !trial.isNoWorseThan(tried))
        .findFirst();
  }

  private Stream<Setting> remedies(Failure failure) {
    String reason = "otherwise CMake stops at " + failure.call().place();
    Trace trace = trial.trace();
    List<String> on = trial.onByDefault().toList();
    return failure.call().guards().stream()
        .distinct()
        .filter(name -> trace.options().containsKey(name) && !trial.sets(name))
        .flatMap(
            name ->
                (on.contains(name)
                        ? Stream.of("OFF")
                        : List.copyOf(trace.choices().get(name)).stream())
                    .filter(value -> value.matches("[\\w.+-]+"))
                    .map(value -> new Setting(name, value, reason)));
  }
}
