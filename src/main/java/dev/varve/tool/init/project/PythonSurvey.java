package dev.varve.tool.init.project;

import static dev.varve.tool.init.project.Conventions.USUAL;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Streams;
import dev.varve.tool.init.project.BuildSystem.CMakeBuild;
import dev.varve.tool.init.project.BuildSystem.PythonBuild;
import dev.varve.tool.init.project.Needs.Tool;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a Python package needs, from its pyproject.toml, setup.py and setup.cfg. */
record PythonSurvey(Checkout checkout, JsonNode pyproject, SetupScript setup) {
  private static final Pattern LOWER_BOUND = Pattern.compile("[>=~]=\\s*(\\d+(\\.\\d+){0,2})");
  private static final Pattern CFG_REQUIRES =
      Pattern.compile("(?m)^(?:install|setup)_requires\\s*=(.*(?:\\n[ \\t].*)*+)");

  static Optional<PythonSurvey> of(Checkout checkout) {
    if (!checkout.has("pyproject.toml") && !checkout.has("setup.py")) {
      return Optional.empty();
    }
    JsonNode pyproject = Toml.parse("pyproject.toml", checkout.text("pyproject.toml"));
    return Optional.of(new PythonSurvey(checkout, pyproject, SetupScript.of(checkout)));
  }

  /** Many projects have a pyproject.toml only for their linters. */
  boolean isPackage() {
    return pyproject.has("build-system") || checkout.has("setup.py");
  }

  boolean compiles() {
    return USUAL.compiles().matcher(buildText()).find();
  }

  boolean runsCmake() {
    return USUAL.runsCmake().matcher(buildText()).find();
  }

  PythonBuild report(Needs needs, Optional<CMakeBuild> cmake) {
    setup.report(needs);
    String file = checkout.has("setup.py") ? "setup.py" : "pyproject.toml";
    if (USUAL.versionFromGit().matcher(buildText()).find()) {
      needs.readsGitAt(file);
      if (!checkout.has(".git") && !checkout.has("PKG-INFO")) {
        needs.export(
            new Setting("SETUPTOOLS_SCM_PRETEND_VERSION", "0.0.0", "there is no .git to tell it"));
      }
    }
    List<String> requirements = new ArrayList<>();
    for (String requirement : requirements()) {
      if (name(requirement).equals("torch")) {
        needs.use("torch");
        needs.use("ninja");
        Matcher bound = LOWER_BOUND.matcher(requirement.replaceFirst(";.*", ""));
        needs.atLeast(Tool.TORCH, bound.find() ? bound.group(1) : "", file);
      } else if (!USUAL.cudaRequirement().matcher(name(requirement)).matches()) {
        requirements.add(requirement);
      }
    }
    boolean usesHip = cmake.filter(CMakeBuild::usesHip).isPresent() || setup.mentionsHip();
    return new PythonBuild(file, usesHip, requirements, cmake);
  }

  private String buildText() {
    return pyproject.path("build-system") + setup.text();
  }

  private List<String> requirements() {
    JsonNode build = pyproject.at("/build-system/requires");
    Stream<String> files =
        Stream.concat(
            setup.requirementFiles(),
            texts(pyproject.at("/tool/setuptools/dynamic/dependencies/file")));
    List<String> stated =
        Streams.concat(
                // PEP 518 gives this default.
                build.isMissingNode() ? Stream.of("setuptools", "wheel") : texts(build),
                setup.list("setup_requires").stream(),
                texts(pyproject.at("/project/dependencies")),
                setup.list("install_requires").stream(),
                CFG_REQUIRES
                    .matcher(checkout.text("setup.cfg"))
                    .results()
                    .flatMap(found -> found.group(1).lines()),
                files.flatMap(path -> checkout.text(path).lines()))
            .map(line -> line.replaceFirst("(^|\\s)#.*", "").strip())
            .filter(line -> line.matches("\\w[\\w.-]*\\s*([\\[(<>=!~;@].*)?"))
            .toList();
    List<String> names = stated.stream().map(PythonSurvey::name).toList();
    return Stream.concat(stated.stream(), setup.imports().filter(one -> !names.contains(name(one))))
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
