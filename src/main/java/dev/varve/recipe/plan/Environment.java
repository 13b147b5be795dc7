package dev.varve.recipe.plan;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.varve.Varve;
import dev.varve.format.url.Url;
import dev.varve.gpu.rocm.Targets;
import dev.varve.recipe.Action;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.Settings;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The environment variables of a build step, and of the finished image. */
public final class Environment {
  /** Where a step's ccache keeps its files. */
  public static final String CCACHE_FOLDER = "/varve/ccache";

  /** What an engine sets where an image has no PATH. */
  public static final String DEFAULT_PATH =
      "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

  private static final Map<String, String> DEFAULTS =
      Map.of(
          "DEBIAN_FRONTEND", "noninteractive",
          "HOME", "/root",
          "LC_ALL", "C.UTF-8",
          // Bytecode written on import records a time that normalising then makes wrong.
          "PYTHONDONTWRITEBYTECODE", "1",
          "PYTHONHASHSEED", "0",
          "SOURCE_DATE_EPOCH", Long.toString(Varve.EPOCH.getEpochSecond()),
          "TZ", "UTC",
          "USER", "root");

  /** Those that a step with a compile cache gets. */
  public static final Map<String, String> CCACHE =
      Map.of(
          "CCACHE_DIR", CCACHE_FOLDER,
          // Every compiler in a layer has the same mtime, which is what ccache goes by otherwise.
          "CCACHE_COMPILERCHECK", "content",
          "CMAKE_C_COMPILER_LAUNCHER", "ccache",
          "CMAKE_CXX_COMPILER_LAUNCHER", "ccache",
          "CMAKE_HIP_COMPILER_LAUNCHER", "ccache");

  private static final List<String> TARGET_VARIABLES =
      List.of(
          "AMDGPU_TARGETS",
          "CMAKE_HIP_ARCHITECTURES",
          "GFX_ARCH",
          "GPU_TARGETS",
          "PYTORCH_ROCM_ARCH");

  /** The variables that apt, dnf and packages' own scripts are known to read. */
  private static final Pattern STEER_PACKAGES =
      Pattern.compile(
          "(APT|DEB|DNF|DPKG|NEEDRESTART|RPM|UCF|YUM)\\w*|\\w*(ACCEPT|EULA|LICEN[CS]E)\\w*|HOME|SOURCE_DATE_EPOCH|TZ");

  /** Those that pip reads, when it builds nothing. */
  private static final Pattern STEER_WHEELS =
      Pattern.compile("(PIP_|PYTHON|PYENV|CONDA|VIRTUAL_ENV|XDG_|LD_)\\w*|HOME|PATH");

  /** Those that only tell a build where things are. */
  private static final Pattern STEER_BUILDS =
      Pattern.compile("CMAKE_\\w+|PKG_CONFIG_\\w+|ACLOCAL_PATH|HIPCXX|HIP_CLANG_ROOT");

  private Environment() {}

  /**
   * The image file's settings that a step sees. Gigabytes of packages are not installed again
   * because the image gained a variable.
   *
   * @param onlyWheels whether pip is known to build nothing
   */
  public static Settings seenBy(Node node, Settings image, boolean onlyWheels) {
    boolean pip = node.work().pip().isPresent();
    boolean packages = node.packages().isPresent();
    return node.runsScripts() || (pip && !onlyWheels)
        ? image
        : image.withOnlyVariables(
            name ->
                (packages && STEER_PACKAGES.matcher(name).matches())
                    || (pip && STEER_WHEELS.matcher(name).matches()));
  }

  /**
   * What a layer's step runs with, job counts and proxies apart; {@code image} is from {@link
   * #seenBy}.
   */
  public static SortedMap<String, String> ofStep(
      Map<String, String> base, Node node, Graph graph, Settings image) {
    Layer layer = node.layer();
    NavigableMap<String, String> env = new TreeMap<>(base);
    env.putIfAbsent("PATH", DEFAULT_PATH);
    node.sees().forEach(name -> apply(graph.node(name).layer().settings(), env));
    apply(layer.settings(), env);
    apply(image, env);
    // LC_ALL would overrule a locale that is set in any other way.
    boolean hasLocale =
        Stream.concat(env.entrySet().stream(), layer.work().buildEnv().entrySet().stream())
            .anyMatch(
                one -> one.getKey().matches("LANG|LC_.*") && !one.getValue().equals("C.UTF-8"));
    Maps.filterKeys(DEFAULTS, name -> !hasLocale || !name.equals("LC_ALL"))
        .forEach(env::putIfAbsent);
    for (Layer.Hip hip : layer.hip().stream().toList()) {
      putTargets(hip.targets(), env);
      Stream<String> flags = hip.targets().names().stream().map(name -> "--offload-arch=" + name);
      env.put("HIP_TARGETS_FLAGS", flags.collect(joining(" ")));
    }
    if (layer.sandbox().ccache()) {
      env.putAll(CCACHE);
    }
    layer.parameters().forEach((name, value) -> env.put(Layer.variable(name), value));
    env.putAll(layer.work().buildEnv());
    return env;
  }

  /** Adds the variables that follow from a layer's recipe, and so are not in its key. */
  public static SortedMap<String, String> withDerived(
      SortedMap<String, String> keyed, Layer layer) {
    SortedMap<String, String> env = new TreeMap<>(keyed);
    // flash-attention and aiter refuse a target with features.
    layer
        .hip()
        .ifPresent(
            hip -> env.putIfAbsent("GPU_ARCHS", String.join(";", hip.targets().processors())));
    for (Action.CMake cmake : Iterables.filter(layer.work().actions(), Action.CMake.class)) {
      env.put("VARVE_CMAKE_OPTIONS", String.join(" ", cmake.userWritten()));
    }
    return env;
  }

  /**
   * The finished image's variables: the base's in their order, then the new ones by name.
   * Credentials in the recipe's URLs are left out, and on a runtime base what only served the
   * build.
   */
  public static Map<String, String> ofImage(
      Map<String, String> base, Graph graph, Recipe recipe, boolean onRuntimeBase) {
    SortedMap<String, String> env = new TreeMap<>(base);
    env.putIfAbsent("PATH", DEFAULT_PATH);
    Predicate<String> ships = name -> !onRuntimeBase || !STEER_BUILDS.matcher(name).matches();
    graph.shipped().forEach(node -> apply(node.layer().settings().withOnlyVariables(ships), env));
    if (!recipe.targets().isEmpty() && !onRuntimeBase) {
      putTargets(recipe.targets(), env);
    }
    apply(recipe.settings(), env);
    env.replaceAll((name, value) -> value.equals(base.get(name)) ? value : Url.redact(value));
    Map<String, String> ordered = new LinkedHashMap<>(base);
    ordered.putAll(env);
    return ordered;
  }

  private static void putTargets(Targets targets, Map<String, String> env) {
    TARGET_VARIABLES.forEach(name -> env.put(name, targets.join(";")));
  }

  private static void apply(Settings settings, Map<String, String> env) {
    env.putAll(settings.env());
    // An empty element of a search path means the working folder, which nobody intends.
    for (Map.Entry<String, List<String>> path : settings.paths().entrySet()) {
      Set<String> folders = new LinkedHashSet<>(path.getValue());
      Splitter.on(':').split(env.getOrDefault(path.getKey(), "")).forEach(folders::add);
      folders.remove("");
      env.put(path.getKey(), String.join(":", folders));
    }
  }
}
