package dev.varve.cli;

import dev.varve.cli.report.DiffReport;
import dev.varve.inspect.ImageDiff;
import java.io.IOException;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "diff",
    description =
        "Compare two images by configuration, package and file. Exits with 1 if they differ.",
    footer = {
      "  varve diff out-before out-after",
      "  varve diff ghcr.io/me/app:1 docker-daemon:app:2"
    })
final class DiffCommand extends Subcommand {
  @Parameters(
      index = "0",
      paramLabel = "A",
      description =
          "A layout folder, a registry reference, docker-daemon:NAME:TAG or docker-archive:FILE.")
  private String first;

  @Parameters(index = "1", paramLabel = "B", description = "The image to compare it with.")
  private String second;

  @Option(names = "--json", description = "Print the differences as one JSON object.")
  private boolean json;

  @Mixin private CommonOptions common;

  @Override
  public Integer call() throws IOException {
    ImageDiff diff;
    try (Session session = common.open(host())) {
      diff = ImageDiff.of(session.image(first), session.image(second), session.scratch());
    }
    if (json) {
      new DiffReport(diff).printJson(out());
    } else {
      new DiffReport(diff).print(out());
    }
    return diff.identical() ? 0 : Main.FAILED;
  }
}
