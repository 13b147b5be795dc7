package dev.varve.tool.init.project;

import dev.varve.recipe.plan.Script;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A value for one of a project's options or environment variables.
 *
 * @param value as an image file writes it, so it may be an expression
 * @param reason for the comment beside it
 */
public record Setting(String name, String value, String reason) {
  private static final Pattern TARGETS = Pattern.compile("\\$\\{\\{ join\\(targets, '(.)'\\) }}");

  static Setting hipSwitch(String name, String value) {
    return new Setting(name, value, "turns HIP on");
  }

  static Setting rocmFolder(String name) {
    return new Setting(name, "/opt/rocm", "where ROCm is");
  }

  /** Gives it the image's targets. */
  static Setting targets(String name, String separator) {
    return new Setting(name, "${{ join(targets, '" + separator + "') }}", "takes the GPUs");
  }

  /** What lies between the GPUs, if it takes the image's targets. */
  Optional<String> separator() {
    return Optional.of(TARGETS.matcher(value)).filter(Matcher::matches).map(join -> join.group(1));
  }

  /** As {@code NAME=VALUE} in one word of a script, where there are no expressions. */
  public String inShell() {
    return Script.quote(name)
        + "="
        + separator()
            .map(between -> "\"${GPU_TARGETS//;/" + between + "}\"")
            .orElseGet(() -> Script.quote(value));
  }
}
