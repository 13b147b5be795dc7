package dev.varve.cli;

import dev.varve.build.Builder;
import dev.varve.build.Forecast;
import dev.varve.build.Options;
import dev.varve.oci.Json;
import dev.varve.recipe.ImageFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "plan",
    description =
        "Say what a build would do and why. Needs no engine, and no network without --cache.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  varve plan image.yaml --set mkl.version=2025.2.0",
      "  varve plan image.yaml --cache ghcr.io/me/cache --json"
    })
final class PlanCommand implements Callable<Integer> {
  private final Host host;

  @Parameters(paramLabel = "IMAGE.yaml", description = "The image file.")
  private Path file;

  @Option(
      names = "--json",
      description = "Print one JSON object, with each layer resolved in full.")
  private boolean json;

  @Mixin private RecipeOptions recipe;
  @Mixin private BuildOptions how;
  @Mixin private CommonOptions common;

  PlanCommand(Host host) {
    this.host = host;
  }

  @Override
  public Integer call() throws IOException {
    ImageFile image = recipe.read(file);
    Options options = how.resolve(host).readOnly();
    try (Session session = common.open(host)) {
      Forecast forecast = new Builder(session.services(), options).plan(image);
      session.endProgress();
      PlanReport report = new PlanReport(forecast);
      report.warnings().forEach(warning -> host.err().println("warning: " + warning));
      host.out().print(json ? Json.pretty(report.json()) + "\n" : report.text());
    }
    return 0;
  }
}
