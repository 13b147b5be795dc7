package dev.varve.tool.init.project;

import static dev.varve.tool.init.knowledge.Conventions.USUAL;

import dev.varve.tool.init.cmake.Trace;
import dev.varve.tool.init.cmake.Trace.Option;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds what turns HIP on in a CMake project. A name only makes a variable a candidate: it is taken
 * when a dry run gets nearer to device code with it.
 */
final class SwitchSearch {
  private static final int MAX_CANDIDATES = 80;
  private static final int MAX_GATES = 5;
  private static final int MAX_SWITCHES = 3;
  private static final Comparator<CMakeTrial> PROMISE =
      Comparator.comparingInt(CMakeTrial::reach)
          .thenComparingInt(trial -> -trial.sureFailures().size())
          .thenComparingLong(CMakeTrial::hipCalls);

  private SwitchSearch() {}

  static CMakeTrial turnHipOn(CMakeTrial start) {
    CMakeTrial best = best(start, start).or(() -> behindGate(start)).orElse(null);
    if (best == null) {
      return pinned(start);
    }
    for (int i = 1; i < MAX_SWITCHES && best.reach() < 2; i++) {
      int reach = best.reach();
      Optional<CMakeTrial> further = best(best, best).filter(trial -> trial.reach() > reach);
      if (further.isEmpty()) {
        break;
      }
      best = further.get();
    }
    return best;
  }

  /** The best of the trials that differ from one in a setting, and get further than another. */
  private static Optional<CMakeTrial> best(CMakeTrial from, CMakeTrial toBeat) {
    return candidates(from)
        .filter(setting -> !from.sets(setting.name()))
        .distinct()
        .limit(MAX_CANDIDATES)
        .map(from::with)
        .filter(
            trial ->
                trial.reach() > toBeat.reach()
                    || (trial.isNoWorseThan(toBeat) && trial.hipCalls() > toBeat.hipCalls()))
        .reduce((one, other) -> PROMISE.compare(other, one) > 0 ? other : one);
  }

  /** Some projects offer HIP only once GPUs as such are on. */
  private static Optional<CMakeTrial> behindGate(CMakeTrial start) {
    return flags(start.trace())
        .filter(USUAL.gpuSwitch().asMatchPredicate())
        .limit(MAX_GATES)
        .map(name -> start.with(new Setting(name, "ON", "turns GPUs on")))
        .flatMap(gated -> best(gated, start).or(() -> Optional.of(gated)).stream())
        .filter(trial -> trial.reach() > start.reach())
        .findFirst();
  }

  /** A switch that is on already, or whose effect a dry run cannot see, is still worth setting. */
  private static CMakeTrial pinned(CMakeTrial start) {
    return flags(start.trace())
        .filter(USUAL::meansHip)
        .filter(name -> name.matches("(?i).*(hip|rocm).*"))
        .map(name -> start.with(Setting.hipSwitch(name, "ON")))
        .filter(trial -> trial.isNoWorseThan(start))
        .findFirst()
        .orElse(start);
  }

  /** The likeliest first. */
  private static Stream<Setting> candidates(CMakeTrial trial) {
    Trace trace = trial.trace();
    List<String> texts =
        Stream.concat(
                trace.options().values().stream().filter(o -> !o.flag()).map(Option::name),
                trace.undefined().stream().filter(name -> !trace.options().containsKey(name)))
            .filter(name -> name.matches("\\w+|ENV\\{\\w+}") && !name.startsWith("CMAKE_"))
            .toList();
    return Stream.of(
            flags(trace).filter(USUAL::meansHip).map(name -> Setting.hipSwitch(name, "ON")),
            texts.stream().flatMap(name -> choices(name, trace.choices().get(name).stream())),
            texts.stream()
                .filter(name -> bare(name).contains("_") && USUAL.meansHip(bare(name)))
                .map(name -> Setting.hipSwitch(name, name.startsWith("ENV{") ? "1" : "ON")),
            texts.stream()
                .filter(name -> USUAL.backendVariable().matcher(bare(name)).matches())
                .flatMap(name -> choices(name, USUAL.backendValues().stream())))
        .flatMap(settings -> settings);
  }

  private static Stream<Setting> choices(String name, Stream<String> values) {
    return values
        .filter(value -> value.matches("[\\w-]+") && USUAL.meansHip(value))
        .map(value -> Setting.hipSwitch(name, value));
  }

  private static Stream<String> flags(Trace trace) {
    return trace.options().values().stream()
        .filter(option -> option.flag() && option.name().matches("\\w+"))
        .map(Option::name);
  }

  /** Without the {@code ENV{}} around the name of an environment variable. */
  static String bare(String name) {
    return name.replaceFirst("^ENV\\{(.*)}$", "$1");
  }
}
