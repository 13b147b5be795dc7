package dev.varve.tool.init.project;

import static dev.varve.tool.init.knowledge.Conventions.USUAL;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Streams;
import dev.varve.InputException;
import dev.varve.tool.init.knowledge.Toml;
import dev.varve.tool.init.project.BuildSystem.PythonBuild;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a Python package needs, from its pyproject.toml, setup.py and setup.cfg. */
record PythonSurvey(Checkout checkout, JsonNode pyproject, SetupScript setup) {
  static Optional<PythonSurvey> of(Checkout checkout, Needs needs) {
    try {
      JsonNode pyproject = Toml.parse("pyproject.toml", checkout.text("pyproject.toml"));
      return Optional.of(new PythonSurvey(checkout, pyproject, SetupScript.of(checkout)));
    } catch (InputException e) {
      needs.warn(String.valueOf(e.getMessage()));
      return Optional.empty();
    }
  }

  /** Without a build system, pip takes such a project for one of setuptools. */
  boolean isNamed() {
    return pyproject.has("project");
  }

  /** Many projects have a pyproject.toml only for their linters. */
  boolean isPackage() {
    return pyproject.has("build-system") || checkout.has("setup.py");
  }

  boolean compiles() {
    return USUAL.compiles().matcher(buildText()).find();
  }

  boolean runs(NativeSurvey build) {
    return (build instanceof CMakeSurvey
            && USUAL.runsCmake().matcher(buildText()).find()
            && !runsMeson())
        || (build instanceof MesonSurvey && runsMeson());
  }

  /** Such a package may require CMake too, with which Meson finds libraries. */
  private boolean runsMeson() {
    return USUAL.runsMeson().matcher(pyproject.path("build-system").toString()).find();
  }

  PythonBuild report(Needs needs, Optional<BuildSystem> inner) {
    if (runsMeson()) {
      Stream.of("ninja", "patchelf", "pkg-config").forEach(needs::use);
    }
    setup.report(needs);
    String file = checkout.has("setup.py") ? "setup.py" : "pyproject.toml";
    if (USUAL.versionFromGit().matcher(buildText()).find()) {
      needs.readsGitAt(file);
      if (!checkout.has(".git") && !checkout.has("PKG-INFO")) {
        needs.export(
            new Setting("SETUPTOOLS_SCM_PRETEND_VERSION", "0.0.0", "there is no .git to tell it"));
      }
    }
    List<String> running = forPip(runRequirements(), needs);
    List<String> building =
        forPip(buildRequirements(), needs).stream().filter(one -> !running.contains(one)).toList();
    boolean usesHip = inner.filter(BuildSystem::usesHip).isPresent() || setup.mentionsHip();
    return new PythonBuild(file, usesHip, running, building, inner);
  }

  /** Without PyTorch, which has a layer of its own, and what serves NVIDIA's GPUs. */
  private static List<String> forPip(List<String> stated, Needs needs) {
    List<String> requirements = new ArrayList<>();
    for (String requirement : stated) {
      if (name(requirement).equals("torch")) {
        needs.useTorch(requirement);
      } else if (name(requirement).equals("triton")) {
        needs.use("triton");
      } else if (!USUAL.cudaRequirement().matcher(name(requirement)).matches()) {
        requirements.add(requirement);
      }
    }
    return requirements;
  }

  private String buildText() {
    return pyproject.path("build-system") + setup.text();
  }

  private List<String> buildRequirements() {
    JsonNode build = pyproject.at("/build-system/requires");
    List<String> stated =
        requirements(
            Streams.concat(
                // PEP 518 gives this default.
                build.isMissingNode() ? Stream.of("setuptools", "wheel") : texts(build),
                setup.list("setup_requires").stream(),
                inSetupCfg("setup_requires")));
    List<String> names =
        Stream.concat(stated.stream(), runRequirements().stream()).map(PythonSurvey::name).toList();
    return Stream.concat(stated.stream(), setup.imports().filter(one -> !names.contains(name(one))))
        .distinct()
        .toList();
  }

  private List<String> runRequirements() {
    Stream<String> files =
        Stream.concat(
            setup.requirementFiles(),
            texts(pyproject.at("/tool/setuptools/dynamic/dependencies/file")));
    return requirements(
        Streams.concat(
            texts(pyproject.at("/project/dependencies")),
            setup.list("install_requires").stream(),
            inSetupCfg("install_requires"),
            files.flatMap(path -> checkout.text(path).lines())));
  }

  private Stream<String> inSetupCfg(String key) {
    return Pattern.compile("(?m)^" + key + "\\s*=(.*(?:\\n[ \\t].*)*+)")
        .matcher(checkout.text("setup.cfg"))
        .results()
        .flatMap(found -> found.group(1).lines());
  }

  private static List<String> requirements(Stream<String> lines) {
    return lines
        .map(line -> line.replaceFirst("(^|\\s)#.*", "").strip())
        .filter(line -> line.matches("\\w[\\w.-]*\\s*([\\[(<>=!~;@].*)?"))
        .distinct()
        .toList();
  }

  private static Stream<String> texts(JsonNode node) {
    return node.isTextual() ? Stream.of(node.asText()) : Streams.stream(node).map(JsonNode::asText);
  }

  private static String name(String requirement) {
    return requirement.replaceFirst("[^\\w.-].*", "").replace('_', '-').toLowerCase(Locale.ROOT);
  }
}
