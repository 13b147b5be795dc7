package dev.varve.recipe.stage;

import com.google.common.base.CharMatcher;
import com.google.common.collect.Maps;
import dev.varve.gpu.rocm.Targets;
import dev.varve.recipe.dockerfile.Instruction;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Finds the arguments by which a Dockerfile is told its GPUs, and spells the targets as each wants
 * them.
 */
final class GpuArguments {
  /** The names that the Dockerfiles of ROCm projects use. */
  private static final Pattern NAMES =
      Pattern.compile(
          "(ARG_)?(PYTORCH_ROCM_ARCH|(AMD)?GPU_(DEVICE_)?TARGETS?|(GFX|GPU|ROCM|ROCM_DOCKER)_ARCH(S|_LIST)?|(CMAKE_)?HIP_ARCHITECTURES|AMDGPU_GFXMODEL)");

  private static final Pattern TARGET =
      Pattern.compile("gfx\\d[0-9a-f]*((-\\d+)?-generic|-strict)?(:\\w+[+-])*");
  private static final Pattern SEPARATOR = Pattern.compile("[;, ]+");

  private GpuArguments() {}

  /** Where no argument has a known name, each whose default is a list of GPUs is taken. */
  static Map<String, String> values(List<Instruction> instructions, Targets targets) {
    Map<String, String> defaults = new TreeMap<>();
    for (Instruction instruction : instructions) {
      for (String word :
          instruction.keyword().equals("ARG") ? instruction.arguments() : List.<String>of()) {
        String[] pair = word.split("=", 2);
        String value =
            pair.length == 2 && !pair[1].contains("$")
                ? CharMatcher.anyOf("\"'").trimFrom(pair[1])
                : "";
        defaults.merge(pair[0], value, (first, next) -> first.isEmpty() ? next : first);
      }
    }
    Map<String, String> named =
        Maps.filterEntries(
            defaults,
            one ->
                NAMES.matcher(one.getKey()).matches()
                    && (one.getValue().matches("(?i)|all|auto|native") || isList(one.getValue())));
    Map<String, String> chosen =
        named.isEmpty() ? Maps.filterValues(defaults, GpuArguments::isList) : named;
    return targets.isEmpty()
        ? Map.of()
        : new TreeMap<>(Maps.transformValues(chosen, value -> targets.join(separator(value))));
  }

  private static boolean isList(String value) {
    return !value.isEmpty() && SEPARATOR.splitAsStream(value).allMatch(TARGET.asMatchPredicate());
  }

  /** CMake and PyTorch take semicolons. */
  private static String separator(String list) {
    return SEPARATOR.matcher(list).results().map(MatchResult::group).findFirst().orElse(";");
  }
}
