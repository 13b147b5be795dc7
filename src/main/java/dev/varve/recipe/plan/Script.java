package dev.varve.recipe.plan;

import static java.util.stream.Collectors.joining;

import dev.varve.Varve;
import dev.varve.gpu.ccache.CompileCache;
import dev.varve.recipe.Action;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Work;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Generates a layer's build script, as calls of the functions in {@code steps.sh}. Whatever a user
 * wrote is quoted, so it arrives as text.
 *
 * @param preparation applies patches and edits
 * @param steps runs after pip, and makes the layer
 * @param check runs once the layer is captured
 */
public record Script(String preparation, String steps, String check) {
  private static final Pattern PLAIN_WORD = Pattern.compile("[\\w@%+=:,./-]+");

  public static Script of(Layer layer) {
    return of(layer, RecipeCredentials.KEPT);
  }

  /** With other credentials in its URLs, for a key or for showing. */
  public static Script of(Layer layer, RecipeCredentials credentials) {
    Work work = layer.work();
    StringBuilder preparation = new StringBuilder();
    for (int i = 0; i < work.patches().size(); i++) {
      Work.Patch patch = work.patches().get(i);
      String strip = Integer.toString(patch.strip());
      preparation.append(
          call("varve_patch", List.of(patchPath(i, patch), strip, inSources(patch.folder()))));
    }
    for (Work.Edit edit : work.edits()) {
      preparation.append(
          call("varve_edit", credentials.in(List.of(edit.files(), edit.find(), edit.replace()))));
    }
    return new Script(
        preparation.toString(),
        work.actions().stream().map(step -> render(step, layer, credentials)).collect(joining()),
        work.check().map(credentials::inScript).map(Script::run).orElse(""));
  }

  /** The functions that a script calls. */
  public static String library() {
    return Varve.resource(Script.class, "steps.sh")
        + CompileCache.script("fatbin.sh")
        + CompileCache.script("objects.sh")
        + CompileCache.script("hip.sh")
        + CompileCache.script("cmake.sh")
        + CompileCache.script("ccache.sh");
  }

  /** Where a layer's patch lies in its container. */
  public static String patchPath(int index, Work.Patch patch) {
    return "/varve/patches/" + (index + 1) + "-" + patch.file().getFileName();
  }

  public String whole() {
    return preparation + steps + check;
  }

  /** One word of shell. */
  public static String quote(String word) {
    return PLAIN_WORD.matcher(word).matches() ? word : "'" + word.replace("'", "'\\''") + "'";
  }

  private static String render(Action step, Layer layer, RecipeCredentials credentials) {
    if (step instanceof Action.FromDockerfile instruction) {
      return credentials.inScript(instruction.text());
    }
    if (step instanceof Action.CMake cmake) {
      return cmake(cmake, layer, credentials);
    }
    if (step instanceof Action.Autotools autotools) {
      return autotools(autotools, credentials);
    }
    return run(credentials.inScript(((Action.Run) step).script()));
  }

  private static String run(String script) {
    String end = "VARVE_END";
    while (script.contains(end)) {
      end += "_";
    }
    String lines = script.endsWith("\n") ? script : script + "\n";
    return "varve_run <<'" + end + "'\n" + lines + end + "\n";
  }

  private static String cmake(Action.CMake step, Layer layer, RecipeCredentials credentials) {
    Map<String, String> options = new TreeMap<>();
    options.put("CMAKE_BUILD_TYPE", step.buildType());
    options.put("CMAKE_INSTALL_PREFIX", step.prefix());
    for (String name : List.of("AMDGPU_TARGETS", "CMAKE_HIP_ARCHITECTURES", "GPU_TARGETS")) {
      layer.hip().ifPresent(hip -> options.put(name, hip.targets().join(";")));
    }
    options.putAll(credentials.in(step.options()));

    String build = inSources(step.buildFolder());
    List<String> configure =
        new ArrayList<>(
            List.of(step.program(), inSources(step.source()), build, step.generator().orElse("")));
    options.forEach((name, value) -> configure.add("-D" + name + "=" + value));
    return call("varve_cmake_configure", configure)
        + call("varve_cmake_build", concat(List.of(step.program(), build), step.targets()))
        + (step.install() ? call("varve_cmake_install", List.of(step.program(), build)) : "");
  }

  private static String autotools(Action.Autotools step, RecipeCredentials credentials) {
    List<String> source = List.of(inSources(step.source()));
    return (step.bootstrap().isEmpty()
            ? ""
            : call("varve_in", concat(source, credentials.in(step.bootstrap()))))
        + call(
            "varve_autotools",
            concat(
                concat(source, List.of(step.configure(), "--prefix=" + step.prefix())),
                credentials.in(step.options())));
  }

  private static String inSources(String folder) {
    if (folder.startsWith("/")) {
      return folder;
    }
    return folder.isEmpty() || folder.equals(".") ? "/src" : "/src/" + folder;
  }

  private static List<String> concat(List<String> first, List<String> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }

  private static String call(String function, List<String> arguments) {
    return function
        + arguments.stream().map(argument -> " " + quote(argument)).collect(joining())
        + "\n";
  }
}
