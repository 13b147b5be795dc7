package dev.varve.gpu.rocm;

import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * {@code HSA_OVERRIDE_GFX_VERSION}, by which ROCm takes a GPU for another and loads that one's
 * kernels.
 */
public final class GfxOverride {
  private static final String VARIABLE = "HSA_OVERRIDE_GFX_VERSION";

  /** With a number, the variable applies to one GPU of the host. */
  private static final Pattern ANY_VARIABLE = Pattern.compile(VARIABLE + "(_\\d+)?");

  private static final Pattern VERSION =
      Pattern.compile("([6-9]|[1-5]\\d)\\.(\\d|1[0-5])\\.(\\d|1[0-5])");

  private GfxOverride() {}

  /** Every processor that an environment makes some GPU pass for. */
  public static Targets all(Map<String, String> environment) {
    return new Targets(
        environment.entrySet().stream()
            .filter(variable -> ANY_VARIABLE.matcher(variable.getKey()).matches())
            .flatMap(variable -> parse(variable.getValue()).stream())
            .toList());
  }

  /** The processors whose kernels are loaded on {@code targets} in an environment. */
  public static Targets effective(Targets targets, Map<String, String> environment) {
    boolean everyGpu = parse(environment.getOrDefault(VARIABLE, "")).isPresent();
    return (everyGpu ? Targets.NONE : targets).plus(all(environment));
  }

  private static Optional<Target> parse(String version) {
    Matcher numbers = VERSION.matcher(version.strip());
    if (!numbers.matches()) {
      return Optional.empty();
    }
    int minor = Integer.parseInt(numbers.group(2));
    int stepping = Integer.parseInt(numbers.group(3));
    return Optional.of(Target.parse("gfx%s%x%x".formatted(numbers.group(1), minor, stepping)));
  }
}
