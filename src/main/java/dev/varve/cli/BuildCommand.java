package dev.varve.cli;

import static java.util.stream.Collectors.joining;

import dev.varve.InputException;
import dev.varve.cli.report.BuildReport;
import dev.varve.cli.report.Cells;
import dev.varve.pipeline.BuildResult;
import dev.varve.pipeline.Options;
import dev.varve.pipeline.Outputs;
import dev.varve.pipeline.Pipeline;
import dev.varve.plan.BuildUnit;
import dev.varve.progress.Event;
import dev.varve.recipe.yaml.ImageFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "build",
    description =
        "Build an image. With no output named, load it into the engine under the file's name.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  varve build image.yaml",
      "  varve build image.yaml --push ghcr.io/me/app:1 --cache ghcr.io/me/cache --locked",
      "  varve build image.yaml --targets gfx90a --set rocm.version=7.1.1 --output out"
    })
final class BuildCommand implements Callable<Integer> {
  private final Host host;

  @Parameters(paramLabel = "IMAGE.yaml", description = "The image file.")
  private Path file;

  @Mixin private Destinations destinations;

  @Option(
      names = "--only",
      paramLabel = "LAYER",
      description = "Build this layer and its needs, and no image.")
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
      description = "Fail, and write nothing, if the check of the image finds anything.")
  private boolean strict;

  @Option(names = "--json", description = "Print the result as one JSON object.")
  private boolean json;

  @Mixin private RecipeOptions recipe;
  @Mixin private BuildOptions how;
  @Mixin private CommonOptions common;

  BuildCommand(Host host) {
    this.host = host;
  }

  @Override
  public Integer call() throws IOException {
    if (root != null && !pruneHost) {
      throw new InputException("--root goes with --prune-host");
    }
    List<ImageFile> images = recipe.readAll(file);
    Options options = how.resolve(host);
    List<Outputs> outputs = destinations.resolve(images, only.isEmpty());
    List<BuildReport> reports = new ArrayList<>();
    boolean cacheIsWhole;
    try (Session session = common.open(host)) {
      Consumer<Event> events = session.events();
      if (pruneHost) {
        PruneHostCommand.beforeBuild(host, session, root == null ? Path.of("/") : root, file);
      }
      Pipeline pipeline = session.pipeline(options);
      for (int i = 0; i < images.size(); i++) {
        ImageFile image = images.get(i);
        if (images.size() > 1) {
          events.accept(
              new Event.Notice("Cell %d of %d: %s".formatted(i + 1, images.size(), image.cell())));
        }
        BuildResult result =
            pipeline.build(
                image, outputs.get(i), only.stream().map(BuildUnit::parse).toList(), strict);
        Outputs written = result.refused() ? Outputs.NONE : outputs.get(i);
        BuildReport report = new BuildReport(image.cell(), result, written);
        report.warnings().forEach(warning -> events.accept(new Event.Warning(warning)));
        options
            .packing()
            .codec()
            .warning()
            .ifPresent(warning -> events.accept(new Event.Warning(warning)));
        String advice =
            written.load().isEmpty() ? "" : report.howToRun(session.engines().get().isPrivate());
        events.accept(new Event.Notice((report.summary() + advice).stripTrailing()));
        reports.add(report);
      }
      cacheIsWhole = pipeline.cacheIsWhole();
    }
    host.out()
        .print(
            json
                ? Cells.json(reports, BuildReport::cell, BuildReport::json)
                : reports.stream().map(BuildReport::digestLine).collect(joining()));
    List<String> refusals = reports.stream().flatMap(report -> report.refusal().stream()).toList();
    refusals.forEach(refusal -> host.err().println("error: " + refusal));
    return cacheIsWhole && refusals.isEmpty() ? 0 : Main.FAILED;
  }
}
