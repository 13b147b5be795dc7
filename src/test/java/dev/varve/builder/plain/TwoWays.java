package dev.varve.builder.plain;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.varve.format.oci.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** One recipe, both as an image file and as the commands that a person would run in a container. */
final class TwoWays {
  /** What steps get unless the base or the recipe says otherwise. */
  private static final String DEFAULTS =
      """
      export DEBIAN_FRONTEND=${DEBIAN_FRONTEND-noninteractive} PYTHONDONTWRITEBYTECODE=${PYTHONDONTWRITEBYTECODE-1}
      export PYTHONHASHSEED=${PYTHONHASHSEED-0} SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH-946684800} TZ=${TZ-UTC} USER=${USER-root}
      [[ ${LANG:-C.UTF-8} != C.UTF-8 ]] || export LC_ALL=${LC_ALL-C.UTF-8}
      """;

  final Base base;
  final Variables variables = new Variables();
  final List<Layer> layers = new ArrayList<>();

  /** The sources, which every layer gets. */
  final Map<String, String> files = new TreeMap<>(Map.of("README", "Sources.\n"));

  TwoWays(Base base) {
    this.base = base;
  }

  static final class Variables {
    final Map<String, String> env = new TreeMap<>();
    final List<String> path = new ArrayList<>();

    private void addTo(Map<String, Object> keys) {
      keys.put("env", env);
      keys.put("paths", path.isEmpty() ? Map.of() : Map.of("PATH", path));
    }

    private String exports() {
      return TwoWays.exports(env)
          + path.stream().map(folder -> "PATH=" + folder + ":$PATH\n").collect(joining());
    }
  }

  static final class Layer {
    final Map<String, Object> keys = new LinkedHashMap<>();
    final Variables variables = new Variables();
    final Map<String, String> buildEnv = new TreeMap<>();
    final StringBuilder script = new StringBuilder();
    private final StringBuilder installs = new StringBuilder();

    /** Installs with apt or dnf. */
    Layer packages(Base base, List<String> names) {
      keys.put("packages", names);
      installs
          .append(
              base.tools() == Base.Tools.APT
                  ? "apt-get update\napt-get install --yes --no-install-recommends "
                  : "dnf install --assumeyes --setopt=install_weak_deps=False ")
          .append(quoted(names))
          .append('\n');
      return this;
    }

    Layer pip(String python, List<String> packages, List<String> requirements) {
      keys.put("pip", Map.of("python", python, "packages", packages, "requirements", requirements));
      installs.append(
          "PIP_BREAK_SYSTEM_PACKAGES=1 PIP_NO_CACHE_DIR=off PIP_DISABLE_PIP_VERSION_CHECK=1 %s -m pip install %s %s\n"
              .formatted(
                  python,
                  quoted(packages),
                  requirements.stream().map(file -> "-r " + file).collect(joining(" "))));
      return this;
    }

    Layer run(String line) {
      script.append(line).append('\n');
      return this;
    }

    private boolean ships() {
      return !keys.containsKey("ship");
    }
  }

  Layer layer() {
    Layer layer = new Layer();
    layer.keys.put("name", "layer" + layers.size());
    layers.add(layer);
    return layer;
  }

  String imageFile(String baseName) {
    List<Object> all = new ArrayList<>();
    for (Layer layer : layers) {
      Map<String, Object> keys = new LinkedHashMap<>(layer.keys);
      layer.variables.addTo(keys);
      keys.put("build-env", layer.buildEnv);
      keys.put("sources", List.of("app"));
      if (!layer.script.isEmpty()) {
        keys.put("run", layer.script.toString());
      }
      all.add(keys);
    }
    Map<String, Object> image = new LinkedHashMap<>(Map.of("base", baseName));
    variables.addTo(image);
    image.put("layers", all);
    return new String(Json.bytes(image), UTF_8);
  }

  /** Runs the shipped layers in turn, and then the given command with the image's variables. */
  String plainScript(String last) {
    StringBuilder script = new StringBuilder();
    for (Layer layer : layers.stream().filter(Layer::ships).toList()) {
      script
          .append(layer.variables.exports())
          .append("(\n")
          .append(variables.exports())
          .append(exports(layer.buildEnv))
          .append(DEFAULTS)
          .append("rm -rf /src; cp -R /project/app /src; cd /src\n")
          .append(layer.installs)
          .append(layer.script)
          .append(") >&2\n");
    }
    return script + variables.exports() + last;
  }

  private static String exports(Map<String, String> env) {
    return env.entrySet().stream()
        .map(one -> "export %s='%s'\n".formatted(one.getKey(), one.getValue()))
        .collect(joining());
  }

  private static String quoted(List<String> words) {
    return words.stream().map(word -> "'" + word + "'").collect(joining(" "));
  }
}
