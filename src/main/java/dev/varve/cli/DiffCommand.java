package dev.varve.cli;

import dev.varve.cli.report.DiffReport;
import dev.varve.inspect.ImageDiff;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "diff",
    description =
        "Compare two images by configuration, package and file. Exits with 1 if they differ.",
    footerHeading = "%nExamples:%n",
    footer = {
      "  varve diff out-before out-after",
      "  varve diff ghcr.io/me/app:1 docker-daemon:app:2"
    })
final class DiffCommand implements Callable<Integer> {
  private final Host host;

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

  DiffCommand(Host host) {
    this.host = host;
  }

  @Override
  public Integer call() throws IOException {
    ImageDiff diff;
    try (Session session = common.open(host)) {
      diff = ImageDiff.of(session.image(first), session.image(second), session.store().scratch());
    }
    if (json) {
      new DiffReport(diff).printJson(host.out());
    } else {
      new DiffReport(diff).print(host.out());
    }
    return diff.identical() ? 0 : Main.FAILED;
  }
}
