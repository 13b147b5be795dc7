package dev.varve.plan;

import static java.util.stream.Collectors.joining;

import dev.varve.oci.Digest;
import dev.varve.plan.KeyInput.Kind;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Source;
import dev.varve.recipe.Work;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Gathers what goes into a layer's key. Job counts, mirrors, proxies, the values of secrets,
 * credentials in URLs, and how the layer is split or compressed are left out: none of them may
 * change what it holds.
 */
public final class Inputs {
  private Inputs() {}

  /**
   * The inputs that a layer has by itself.
   *
   * @param files what identifies each source and patch
   */
  public static Map<KeyInput, String> of(
      Layer written, Map<String, String> environment, Map<KeyInput, String> files) {
    Layer layer = RecipeCredentials.REMOVED.in(written);
    Map<KeyInput, String> inputs = new HashMap<>(files);
    RecipeCredentials.REMOVED
        .in(environment)
        .forEach((name, value) -> inputs.put(Kind.VARIABLE.of(name), value));
    layer
        .parameters()
        .forEach(
            (name, value) -> {
              inputs.remove(Kind.VARIABLE.of(Layer.variable(name)), value);
              inputs.put(Kind.PARAMETER.of(name), value);
            });
    layer
        .hip()
        .ifPresent(
            hip -> {
              inputs.put(Kind.TARGETS.alone(), hip.targets().join(";"));
              put(inputs, Kind.EXEMPT.alone(), hip.exempt());
            });
    inputs.putAll(requests(layer.work()));

    Script script = Script.of(layer);
    putHashed(inputs, Kind.PATCHING.alone(), script.preparation());
    putHashed(inputs, Kind.SCRIPT.alone(), script.steps());
    putHashed(inputs, Kind.CHECK.alone(), script.check());

    Layer.SandboxOptions sandbox = layer.sandbox();
    if (sandbox.network()) {
      inputs.put(Kind.NETWORK.alone(), "open");
    }
    put(inputs, Kind.DEVICES.alone(), sandbox.devices());
    put(inputs, Kind.SECRETS.alone(), sandbox.secrets());
    put(inputs, Kind.CACHE_FOLDERS.alone(), sandbox.caches().values().stream().sorted().toList());
    put(inputs, Kind.EXCLUDE.alone(), layer.output().exclude());
    put(inputs, Kind.EXPORT.alone(), layer.output().export());
    return inputs;
  }

  /** What a layer asks for by name: the part of its key that a lock entry answers. */
  public static Map<KeyInput, String> requests(Work work) {
    Map<KeyInput, String> inputs = new HashMap<>();
    work.packages()
        .ifPresent(
            packages -> {
              packages.install().forEach(name -> inputs.put(Kind.PACKAGE.of(name), "install"));
              packages
                  .unpack()
                  .forEach(name -> inputs.put(Kind.UNPACKED_PACKAGE.of(name), "unpack"));
              packages
                  .repositories()
                  .forEach(
                      repository ->
                          put(inputs, Kind.REPOSITORY.of(repository.name()), describe(repository)));
            });
    work.pip()
        .ifPresent(
            pip -> {
              put(inputs, Kind.PIP_PACKAGES.alone(), pip.packages());
              put(inputs, Kind.PIP_REQUIREMENTS.alone(), pip.requirements());
              put(
                  inputs,
                  Kind.PIP_INDEXES.alone(),
                  Stream.concat(Stream.of(pip.indexUrl().orElse("")), pip.extraIndexUrls().stream())
                      .toList());
              put(
                  inputs,
                  Kind.PIP_INTERPRETER.alone(),
                  List.of(
                      pip.python(),
                      pip.venv().orElse(""),
                      pip.buildOnly() ? "build-only" : "shipped"));
            });
    for (Source source : work.sources()) {
      if (source instanceof Source.Debian debian) {
        put(
            inputs,
            Kind.DEBIAN_SOURCE.of(debian.name()),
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

  private static void put(Map<KeyInput, String> inputs, KeyInput name, List<String> words) {
    if (!words.isEmpty()) {
      inputs.merge(
          name,
          words.stream().map(Script::quote).collect(joining(" ")),
          (first, second) -> first + "\n" + second);
    }
  }

  private static void putHashed(Map<KeyInput, String> inputs, KeyInput name, String text) {
    if (!text.isEmpty()) {
      inputs.put(name, Digest.of(text).toString());
    }
  }
}
