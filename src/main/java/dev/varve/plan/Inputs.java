package dev.varve.plan;

import static java.util.stream.Collectors.joining;

import dev.varve.oci.Digest;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Source;
import dev.varve.recipe.Work;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Names what goes into a layer's key. Job counts, mirrors, proxies, the values of secrets,
 * credentials in URLs, and how the layer is split or compressed are left out: none of them may
 * change what it holds.
 */
public final class Inputs {
  private Inputs() {}

  /**
   * The inputs that a layer has by itself.
   *
   * @param files what identifies each source and patch, by the name that a rebuild should give
   */
  public static SortedMap<String, String> of(
      Layer written, Map<String, String> environment, Map<String, String> files) {
    Layer layer = RecipeCredentials.REMOVED.in(written);
    SortedMap<String, String> inputs = new TreeMap<>(files);
    RecipeCredentials.REMOVED
        .in(environment)
        .forEach((name, value) -> inputs.put("variable " + name, value));
    layer
        .parameters()
        .forEach(
            (name, value) -> {
              inputs.remove("variable " + Layer.variable(name), value);
              inputs.put("parameter " + name, value);
            });
    layer
        .hip()
        .ifPresent(
            hip -> {
              inputs.put("targets", hip.targets().join(";"));
              put(inputs, "exempt files", hip.exempt());
            });
    inputs.putAll(requests(layer.work()));

    Script script = Script.of(layer);
    putHashed(inputs, "patching", script.preparation());
    putHashed(inputs, "script", script.steps());
    putHashed(inputs, "check", script.check());

    Layer.SandboxOptions sandbox = layer.sandbox();
    if (sandbox.network()) {
      inputs.put("network access", "open");
    }
    put(inputs, "devices", sandbox.devices());
    put(inputs, "secrets", sandbox.secrets());
    put(inputs, "cache folders", sandbox.caches().values().stream().sorted().toList());
    put(inputs, "excluded files", layer.output().exclude());
    put(inputs, "exported files", layer.output().export());
    return inputs;
  }

  /** What a layer asks for by name: the part of its key that a lock entry answers. */
  public static SortedMap<String, String> requests(Work work) {
    SortedMap<String, String> inputs = new TreeMap<>();
    work.packages()
        .ifPresent(
            packages -> {
              packages.install().forEach(name -> inputs.put("package " + name, "install"));
              packages.unpack().forEach(name -> inputs.put("unpacked package " + name, "unpack"));
              packages
                  .repositories()
                  .forEach(
                      repository ->
                          put(inputs, "repository " + repository.name(), describe(repository)));
            });
    work.pip()
        .ifPresent(
            pip -> {
              put(inputs, "pip packages", pip.packages());
              put(inputs, "pip requirement files", pip.requirements());
              put(
                  inputs,
                  "pip indexes",
                  Stream.concat(Stream.of(pip.indexUrl().orElse("")), pip.extraIndexUrls().stream())
                      .toList());
              put(
                  inputs,
                  "pip interpreter",
                  List.of(
                      pip.python(),
                      pip.venv().orElse(""),
                      pip.buildOnly() ? "build-only" : "shipped"));
            });
    for (Source source : work.sources()) {
      if (source instanceof Source.Debian debian) {
        put(
            inputs,
            "Debian source " + debian.name(),
            List.of(debian.suite(), debian.sha256().map(Digest::hex).orElse(""), debian.into()));
      }
    }
    return inputs;
  }

  private static List<String> describe(Packages.Repository repository) {
    return List.of(
        repository.url(),
        repository.suite(),
        String.join(" ", repository.components()),
        repository.priority().isPresent() ? Integer.toString(repository.priority().getAsInt()) : "",
        repository.pin().orElse(""),
        String.join(" ", repository.key().fingerprints()));
  }

  private static void put(Map<String, String> inputs, String name, List<String> words) {
    if (!words.isEmpty()) {
      inputs.merge(
          name,
          words.stream().map(Script::quote).collect(joining(" ")),
          (first, second) -> first + "\n" + second);
    }
  }

  private static void putHashed(Map<String, String> inputs, String name, String text) {
    if (!text.isEmpty()) {
      inputs.put(name, Digest.of(text).toString());
    }
  }
}
