package dev.varve.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.InputException;
import dev.varve.OutputFiles;
import dev.varve.cli.report.InspectReport;
import dev.varve.format.oci.Json;
import dev.varve.inspect.HtmlPage;
import dev.varve.inspect.Inspection;
import dev.varve.inspect.Inspector;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "inspect",
    description = "Show any image's size by layer, package and GPU target, and its device code.",
    footer = {"  varve inspect out", "  varve inspect docker-daemon:app:1 --html app.html"})
final class InspectCommand extends Subcommand {
  @Parameters(
      paramLabel = "IMAGE",
      description =
          "A layout folder, a registry reference, docker-daemon:NAME:TAG or docker-archive:FILE.")
  private String image;

  @Option(names = "--json", description = "Print everything as one JSON object.")
  private boolean json;

  @Option(
      names = "--html",
      paramLabel = "FILE",
      description = "Also write a page with a size map and the layer graph.")
  private @Nullable Path html;

  @Option(
      names = "--top",
      paramLabel = "N",
      description = "The rows to show of packages, files and libraries. Default: 15.")
  private int top = 15;

  @Mixin private CommonOptions common;

  @Override
  public Integer call() throws IOException {
    if (top < 1) {
      throw new InputException("--top must be 1 or more, not " + top);
    }
    // Reading an image can take minutes, which a mistyped path should not waste.
    if (html != null && (Files.isDirectory(html) || !Files.isDirectory(html.resolveSibling(".")))) {
      throw new InputException("--html " + html + " must name a file in a folder that exists");
    }
    Inspection inspection;
    try (Session session = common.open(host())) {
      inspection = Inspector.inspect(session.image(image), session.scratch());
    }
    inspection.problems().forEach(this::warn);
    if (html != null) {
      OutputFiles.write(html, out -> out.write(HtmlPage.render(image, inspection).getBytes(UTF_8)));
      err().println("Wrote " + html);
    }
    out().print(json ? Json.pretty(inspection) + "\n" : new InspectReport(inspection, top).text());
    return 0;
  }
}
