package dev.varve.tool.init;

import dev.varve.input.source.IgnoreRules;
import dev.varve.tool.init.project.BuildSystem.PythonBuild;
import dev.varve.tool.init.project.Checkout;
import dev.varve.tool.init.project.Survey;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Which of a project's files its layer gets. */
record ProjectSource(Checkout checkout, Survey survey) {
  private static final String DOCKERIGNORE = ".dockerignore";

  void write(YamlLines out) {
    out.add(4, "sources:").add(6, "- path: .");
    if (hidesTheBuild()) {
      out.add(8, "ignore-file: none");
    }
    out.list(8, "ignore", ignored());
    survey
        .needs()
        .versionFromGit()
        .filter(place -> checkout.has(".git"))
        .ifPresent(
            place -> out.add(8, "keep-git: true # " + YamlLines.oneLine(place) + " asks git"));
  }

  Optional<String> warning() {
    return hidesTheBuild()
        ? Optional.of(
            "%s leaves out %s, so it is not followed; list what must stay out under 'ignore'"
                .formatted(DOCKERIGNORE, survey.build().file()))
        : Optional.empty();
  }

  /** As one does that serves a Dockerfile which only installs tools. */
  private boolean hidesTheBuild() {
    return checkout.has(survey.build().file())
        && IgnoreRules.parse(checkout.text(DOCKERIGNORE).lines().toList(), DOCKERIGNORE)
            .ignores(survey.build().file());
  }

  /** A folder named build may hold sources, except where pip would take it for its own. */
  private List<String> ignored() {
    Stream<String> outputs =
        survey.build() instanceof PythonBuild ? Stream.of("build", "dist") : Stream.of();
    return Stream.of(Stream.of("image.yaml"), outputs, checkout.generated().stream())
        .flatMap(paths -> paths)
        .distinct()
        .map(path -> "/" + YamlLines.literal(path.replaceAll("[*?\\[\\\\]", "\\\\$0")))
        .toList();
  }
}
