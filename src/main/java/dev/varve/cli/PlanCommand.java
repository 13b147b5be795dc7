package dev.varve.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.varve.builder.pipeline.Options;
import dev.varve.builder.pipeline.Wave;
import dev.varve.cli.options.BuildOptions;
import dev.varve.cli.options.DockerfileFlags;
import dev.varve.cli.options.RecipeOptions;
import dev.varve.cli.report.Cells;
import dev.varve.cli.report.PlanReport;
import dev.varve.format.oci.Json;
import dev.varve.recipe.BuildFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "plan",
    description =
        "Say what a build would do and why. Needs no engine, and no network without --cache.",
    footer = {
      "  varve plan image.yaml --set mkl.version=2025.2.0",
      "  varve plan image.yaml --cache ghcr.io/me/cache --json"
    })
final class PlanCommand extends Subcommand {
  @Parameters(paramLabel = "FILE", description = "The image file or Dockerfile.")
  private Path file;

  @Option(
      names = "--json",
      description = "Print one JSON object, with each layer resolved in full.")
  private boolean json;

  @Option(
      names = "--github-matrix",
      description = "Print the layers that can be built now, as a matrix for GitHub Actions.")
  private boolean wave;

  @Option(
      names = "--split-gpus",
      description = "In that matrix, give each GPU of a hip layer a job before the layer's own.")
  private boolean splitGpus;

  @Mixin private RecipeOptions recipe;
  @Mixin private DockerfileFlags dockerfile;
  @Mixin private BuildOptions how;
  @Mixin private CommonOptions common;

  @Override
  public Integer call() throws IOException {
    List<? extends BuildFile> images = recipe.readAll(file, dockerfile, host());
    Options options = how.resolve(host()).readOnly();
    List<PlanReport> reports = new ArrayList<>();
    try (Session session = common.open(host())) {
      for (BuildFile image : images) {
        reports.add(new PlanReport(image.cell(), session.pipeline(options).plan(image, splitGpus)));
      }
    }
    reports.stream().flatMap(report -> report.warnings().stream()).distinct().forEach(this::warn);
    if (wave) {
      Wave next = new Wave();
      reports.forEach(report -> next.add(report.cell(), report.plan()));
      out().println(new String(Json.bytes(Map.of("include", next.jobs())), UTF_8));
    } else if (json) {
      out().print(Cells.json(reports, PlanReport::cell, PlanReport::json));
    } else {
      out().print(reports.stream().map(PlanReport::text).collect(joining("\n")));
    }
    return 0;
  }
}
