package dev.varve.builder.instruction;

import com.google.common.collect.MapDifference;
import com.google.common.collect.Maps;
import com.google.common.io.MoreFiles;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Builds a Dockerfile with a real BuildKit and with Varve, from one command line. */
record BuildKitJudge(Workdir workdir, String buildkit) {
  /** {@code differences} is empty if both refused it, or made the same image. */
  record Verdict(boolean built, List<String> differences) {}

  Verdict compare(List<String> arguments, List<String> runners) throws IOException {
    Path folder = Files.createTempDirectory(workdir.path(""), "images");
    Workdir.Outcome theirs = buildx(folder, arguments);
    List<String> differences = new ArrayList<>();
    for (String runner : runners) {
      // The runners share keys, so each needs a store of its own.
      Workdir.Outcome ours =
          workdir.varve(
              line(
                      List.of(
                          "buildx",
                          "build",
                          "--runner=" + runner,
                          "--store=" + workdir.path(runner)),
                      folder.resolve(runner),
                      arguments)
                  .toArray());
      if ((ours.exit() == 0) != (theirs.exit() == 0)
          || ours.err().contains("Varve itself went wrong")) {
        differences.add("BuildKit: %s%n%s: %s".formatted(end(theirs), runner, end(ours)));
      } else if (ours.exit() == 0) {
        MapDifference<String, String> facts =
            Maps.difference(
                ImageFacts.of(folder.resolve("buildkit"), folder),
                ImageFacts.of(folder.resolve(runner), folder));
        facts
            .entriesOnlyOnLeft()
            .forEach((name, fact) -> differences.add(runner + " lacks " + name + " " + fact));
        facts
            .entriesOnlyOnRight()
            .forEach((name, fact) -> differences.add(runner + " adds " + name + " " + fact));
        facts
            .entriesDiffering()
            .forEach(
                (name, both) ->
                    differences.add(
                        "%s: BuildKit %s, %s %s"
                            .formatted(name, both.leftValue(), runner, both.rightValue())));
      }
    }
    MoreFiles.deleteRecursively(folder);
    return new Verdict(theirs.exit() == 0, differences);
  }

  private Workdir.Outcome buildx(Path folder, List<String> arguments) throws IOException {
    ProcessBuilder buildx =
        new ProcessBuilder(
            new ArrayList<>(
                line(
                    List.of("docker-buildx", "build", "--provenance=false"),
                    folder.resolve("buildkit"),
                    arguments)));
    buildx
        .environment()
        .putAll(
            Map.of("DOCKER_HOST", buildkit, "DOCKER_CONFIG", workdir.path("docker").toString()));
    Workdir.Outcome outcome = workdir.run(buildx);
    // BuildKit's cache can name a snapshot that an earlier build has lost.
    if (outcome.err().contains("failed to stat active key")) {
      buildx.command().add("--no-cache");
      return workdir.run(buildx);
    }
    return outcome;
  }

  private static List<String> line(List<String> program, Path layout, List<String> arguments) {
    return Stream.of(
            program,
            List.of("--network=host", "--output=type=oci,tar=false,dest=" + layout),
            arguments)
        .flatMap(List::stream)
        .toList();
  }

  private static String end(Workdir.Outcome outcome) {
    return outcome.exit() == 0
        ? "built"
        : outcome.err().substring(Math.max(0, outcome.err().length() - 500));
  }
}
