package dev.varve.cli;

import static java.util.stream.Collectors.joining;

import dev.varve.InputException;
import dev.varve.builder.pipeline.BuildResult;
import dev.varve.builder.pipeline.Options;
import dev.varve.builder.pipeline.Outputs;
import dev.varve.builder.pipeline.Pipeline;
import dev.varve.cli.options.BuildOptions;
import dev.varve.cli.options.Destinations;
import dev.varve.cli.options.DockerfileFlags;
import dev.varve.cli.options.RecipeOptions;
import dev.varve.cli.report.BuildReport;
import dev.varve.cli.report.Cells;
import dev.varve.format.oci.Digest;
import dev.varve.input.seen.Dependencies;
import dev.varve.recipe.BuildFile;
import dev.varve.recipe.plan.BuildUnit;
import dev.varve.storage.progress.LayerReport;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "build",
    description =
        "Build an image. With no output named, load it into the engine under the file's name.",
    footer = {
      "  varve build image.yaml",
      "  varve build image.yaml --push ghcr.io/me/app:1 --cache ghcr.io/me/cache --locked",
      "  varve build image.yaml --targets gfx90a --set rocm.version=7.1.1 --output out",
      "  varve build Dockerfile --targets gfx1100 --slim --load app:1"
    })
final class BuildCommand extends Subcommand {
  @Parameters(paramLabel = "FILE", description = "The image file or Dockerfile.")
  private Path file;

  @Mixin private Destinations destinations;

  @Option(
      names = "--only",
      paramLabel = "LAYER",
      description =
          "Build this layer and its needs, and no image. LAYER@GPU only caches that GPU's code.")
  private List<String> only = new ArrayList<>();

  @Option(
      names = "--prune-host",
      description = "First free a CI runner's disk, as prune-host --yes does.")
  private boolean pruneHost;

  @Option(
      names = "--root",
      paramLabel = "DIR",
      description = "For --prune-host: treat DIR as the host's /.")
  private @Nullable Path root;

  @Option(
      names = "--strict",
      description = "Fail, and write nothing, on a warning about the image as on an error.")
  private boolean strict;

  @Option(names = "--json", description = "Print the result as one JSON object.")
  private boolean json;

  @Mixin private RecipeOptions recipe;
  @Mixin private DockerfileFlags dockerfile;
  @Mixin private BuildOptions how;
  @Mixin private FleetOptions fleet;
  @Mixin private CommonOptions common;

  @Override
  public Integer call() throws IOException {
    if (root != null && !pruneHost) {
      throw new InputException("--root goes with --prune-host");
    }
    fleet.check(!only.isEmpty());
    Dependencies seen = new Dependencies();
    List<? extends BuildFile> images = recipe.readAll(file, dockerfile, host());
    Options options = how.resolve(host());
    List<Outputs> outputs = destinations.resolve(images, only.isEmpty(), host());
    List<BuildReport> reports = new ArrayList<>();
    boolean cacheIsWhole;
    StringBuilder unchanged = new StringBuilder();
    try (Session session = common.open(host())) {
      if (pruneHost) {
        PruneHostCommand.beforeBuild(host(), session, root == null ? Path.of("/") : root, file);
      }
      Pipeline pipeline = new Pipeline(session.services(), options, seen);
      for (int i = 0; i < images.size(); i++) {
        BuildFile image = images.get(i);
        if (images.size() > 1) {
          session.notice("Cell %d of %d: %s".formatted(i + 1, images.size(), image.cell()));
        }
        List<BuildUnit> units = only.stream().map(BuildUnit::parse).toList();
        List<LayerReport> jobs = fleet.fill(session, options, image, dockerfile.arguments(host()));
        BuildResult result = pipeline.build(image, outputs.get(i), units, strict).crediting(jobs);
        Outputs written = result.refused() ? Outputs.NONE : outputs.get(i);
        Optional<Digest> id =
            written.load().isEmpty()
                ? Optional.empty()
                : session.services().engines().get().imageId(written.load().get(0));
        BuildReport report = new BuildReport(image, result, written, id);
        report.warnings().forEach(session::warn);
        options.packing().codec().warning().ifPresent(session::warn);
        String advice =
            written.load().isEmpty()
                ? ""
                : report.howToRun(session.services().engines().get().isPrivate());
        session.notice((report.summary() + advice).stripTrailing());
        reports.add(report);
        unchanged.append(report.repeated().summary()).append(advice);
      }
      cacheIsWhole = pipeline.cacheIsWhole();
      if (!pruneHost) {
        stamp(session, seen, reports, unchanged.toString());
      }
    }
    out().print(results(reports));
    List<String> refusals = reports.stream().flatMap(report -> report.errors().stream()).toList();
    refusals.forEach(refusal -> err().println("error: " + refusal));
    return cacheIsWhole && refusals.isEmpty() ? 0 : Main.FAILED;
  }

  private String results(List<BuildReport> reports) {
    return json
        ? Cells.json(reports, BuildReport::cell, BuildReport::json)
        : reports.stream().map(BuildReport::digestLine).collect(joining());
  }

  /** Keeps what this command would print if it ran again with nothing changed. */
  private void stamp(Session session, Dependencies seen, List<BuildReport> reports, String summary)
      throws IOException {
    boolean ranSteps =
        reports.stream()
            .flatMap(report -> report.result().layers().stream())
            .anyMatch(LayerReport::built);
    // Only another build can tell which of those warnings were about running the steps.
    if (ranSteps && !session.warnings().isEmpty()) {
      return;
    }
    for (Path secret : how.secretFiles()) {
      seen.input(secret);
    }
    String warnings = session.warnings().stream().map(line -> line + "\n").collect(joining());
    String out = results(reports.stream().map(BuildReport::repeated).toList());
    stamps()
        .save(session.services().store(), seen, out, warnings + "Nothing has changed.\n" + summary);
  }
}
