package dev.varve.recipe.plan;

import static java.util.stream.Collectors.joining;

import dev.varve.format.oci.Digest;
import dev.varve.recipe.Conda;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Pip;
import dev.varve.recipe.Work;
import dev.varve.recipe.plan.KeyInput.Kind;
import dev.varve.recipe.source.DebianSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Gathers what goes into a layer's key. Job counts, mirrors, proxies, the values of secrets,
 * credentials in URLs, and how the layer is split or compressed are left out: none of them may
 * change what it holds.
 */
public final class Inputs {
  private final Map<KeyInput, String> all = new HashMap<>();

  private final RecipeCredentials credentials;

  private Inputs(RecipeCredentials credentials) {
    this.credentials = credentials;
  }

  /** The inputs that a layer has from its recipe. Those of its source files are not among them. */
  public static Map<KeyInput, String> of(Layer layer, Map<String, String> environment) {
    RecipeCredentials removed = RecipeCredentials.REMOVED;
    Inputs inputs = new Inputs(removed);
    inputs.addVariables(removed.in(environment), removed.in(layer.parameters()));
    layer.hip().ifPresent(inputs::addTargets);
    inputs.all.putAll(requests(layer.work(), removed));
    layer.work().packages().map(Packages::preferences).ifPresent(inputs::addPreferences);

    for (Work.FileCopy copy : layer.work().files()) {
      inputs.add(Kind.COPYING.alone(), List.of(copy.from(), copy.to(), copy.owner(), copy.mode()));
    }

    Script script = Script.of(layer, removed);
    inputs.addHashed(Kind.PATCHING, script.preparation());
    inputs.addHashed(Kind.SCRIPT, script.steps());
    inputs.addHashed(Kind.CHECK, script.check());

    Layer.SandboxOptions sandbox = layer.sandbox();
    inputs.add(Kind.NETWORK.alone(), sandbox.network() ? List.of("open") : List.of());
    inputs.add(Kind.DEVICES.alone(), sandbox.devices());
    inputs.add(Kind.SIMULATED_GPUS.alone(), sandbox.simulatedGpus().names());
    inputs.add(Kind.SECRETS.alone(), sandbox.secrets());
    inputs.add(Kind.CACHE_FOLDERS.alone(), sandbox.caches().values().stream().sorted().toList());
    inputs.add(Kind.INCLUDE.alone(), layer.output().include());
    inputs.add(Kind.EXCLUDE.alone(), layer.output().exclude());
    inputs.add(Kind.EXPORT.alone(), layer.output().export());
    return inputs.all;
  }

  /** What a layer asks for by name: the part of its key that a lock entry answers. */
  public static Map<KeyInput, String> requests(Work work, RecipeCredentials credentials) {
    Inputs inputs = new Inputs(credentials);
    work.packages().ifPresent(inputs::addPackages);
    work.conda().ifPresent(inputs::addConda);
    work.pip().ifPresent(inputs::addPip);
    for (DebianSource debian : work.debianSources()) {
      String sha256 = debian.sha256().map(Digest::hex).orElse("");
      inputs.add(
          Kind.DEBIAN_SOURCE.of(debian.name()), List.of(debian.suite(), sha256, debian.into()));
    }
    return inputs.all;
  }

  private void addVariables(Map<String, String> environment, Map<String, String> parameters) {
    environment.forEach((name, value) -> all.put(Kind.VARIABLE.of(name), value));
    parameters.forEach((name, value) -> all.remove(Kind.VARIABLE.of(Layer.variable(name)), value));
    parameters.forEach((name, value) -> all.put(Kind.PARAMETER.of(name), value));
  }

  private void addTargets(Layer.Hip hip) {
    all.put(Kind.TARGETS.alone(), hip.targets().join(";"));
    add(Kind.EXEMPT.alone(), hip.exempt());
  }

  private void addPackages(Packages packages) {
    credentials.in(packages.install()).forEach(name -> all.put(Kind.PACKAGE.of(name), "install"));
    credentials
        .in(packages.unpack())
        .forEach(name -> all.put(Kind.UNPACKED_PACKAGE.of(name), "unpack"));
    packages.repositories().forEach(each -> add(Kind.REPOSITORY.of(each.name()), describe(each)));
    for (Packages.Suite suite : packages.suites()) {
      add(
          Kind.SUITE.of(suite.name()),
          List.of(String.join(" ", suite.components()), Integer.toString(suite.priority())));
    }
  }

  private void addPreferences(Packages.Preferences preferences) {
    add(Kind.OPTIONAL_PACKAGES.alone(), preferences.optional());
    add(Kind.HELD_PACKAGES.alone(), preferences.hold());
  }

  private void addConda(Conda conda) {
    add(Kind.CONDA_PACKAGES.alone(), conda.packages());
    add(Kind.CONDA_CHANNELS.alone(), conda.channels());
    add(Kind.CONDA_PREFIX.alone(), List.of(conda.prefix()));
  }

  private void addPip(Pip pip) {
    List<String> indexes = new ArrayList<>(List.of(pip.indexUrl().orElse("")));
    indexes.addAll(pip.extraIndexUrls());
    String use = pip.buildOnly() ? "build-only" : "shipped";
    add(Kind.PIP_PACKAGES.alone(), pip.packages());
    add(Kind.PIP_REQUIREMENTS.alone(), pip.requirements());
    add(Kind.PIP_CONSTRAINTS.alone(), pip.choice().constraints());
    add(Kind.PIP_EXTRAS.alone(), pip.choice().extras());
    add(Kind.PIP_GROUPS.alone(), pip.choice().groups());
    add(Kind.PIP_INDEXES.alone(), indexes);
    add(Kind.PIP_INTERPRETER.alone(), List.of(pip.python(), pip.venv().orElse(""), use));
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

  private void add(KeyInput input, List<String> words) {
    if (!words.isEmpty()) {
      String quoted = credentials.in(words).stream().map(Script::quote).collect(joining(" "));
      all.merge(input, quoted, (first, second) -> first + "\n" + second);
    }
  }

  private void addHashed(Kind kind, String text) {
    if (!text.isEmpty()) {
      all.put(kind.alone(), Digest.of(text).toString());
    }
  }
}
