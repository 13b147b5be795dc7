package dev.varve.cli;

import dev.varve.InputException;
import dev.varve.builder.pipeline.Outputs;
import dev.varve.builder.pipeline.Slimmer;
import dev.varve.builder.slim.Saving;
import dev.varve.cli.options.CopyDestinations;
import dev.varve.cli.options.PackingOptions;
import dev.varve.cli.report.SlimReport;
import dev.varve.format.oci.Json;
import dev.varve.gpu.rocm.Target;
import dev.varve.gpu.rocm.Targets;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "slim",
    description = "Cut any ROCm image or wheel down to some GPUs. Needs no recipe and no engine.",
    footer = {
      "  varve slim rocm/pytorch:latest --targets gfx1100 --dry-run",
      "  varve slim rocm/pytorch:latest --targets gfx90a,gfx942 --each --push ghcr.io/me/torch",
      "  varve slim torch-2.8.0-cp312-cp312-linux_x86_64.whl --targets gfx1100 --output slim"
    })
final class SlimCommand extends Subcommand {
  @Parameters(
      paramLabel = "IMAGE",
      description =
          "Any image that inspect takes, or a .whl file, whose result goes into the --output folder.")
  private String source;

  @Option(
      names = "--targets",
      required = true,
      paramLabel = "LIST",
      description = "The GPUs whose code stays, such as gfx90a,gfx1100.")
  private String targets = "";

  @Option(
      names = "--keep-targets",
      paramLabel = "LIST",
      description = "More GPUs whose code stays, where there is any.")
  private String keepTargets = "";

  @Mixin private CopyDestinations to;

  @Option(
      names = "--each",
      description =
          "Make one for each target, tagged TARGET or TAG-TARGET; wheels go to DIR/TARGET.")
  private boolean each;

  @Option(names = "--dry-run", description = "Show the saving by library, and write nothing.")
  private boolean dryRun;

  @Option(
      names = "--repack",
      description = "Also cut the image into blobs by package, as repack does.")
  private boolean repack;

  @Mixin private PackingOptions packing;

  @Option(names = "--json", description = "Print the result as one JSON object.")
  private boolean json;

  @Mixin private CommonOptions common;

  @Override
  public Integer call() throws IOException {
    Targets all = Targets.parse(targets);
    Targets kept = Targets.parse(keepTargets);
    if (all.isEmpty()) {
      throw new InputException("--targets names no GPU; give one such as gfx1100");
    }
    if (!dryRun && to.isEmpty()) {
      throw new InputException(
          "say where the result goes, with --output, --push or --load; or pass --dry-run");
    }
    if (packing.namesSize() && !repack) {
      throw new InputException(
          "--max-layer-size needs --repack, without which the layers stay as they are");
    }
    List<Slimmer.Variant> variants =
        each
            ? all.list().stream()
                .map(target -> new Slimmer.Variant(new Targets(List.of(target)), kept, tag(target)))
                .toList()
            : List.of(new Slimmer.Variant(all, kept, ""));

    List<Slimmer.Result> results;
    try (Session session = common.open(host())) {
      Optional<Path> folder = to.folder().filter(any -> !dryRun);
      Slimmer slimmer = new Slimmer(session.services());
      if (!source.endsWith(".whl")) {
        List<Outputs> outputs =
            variants.stream().map(one -> dryRun ? Outputs.NONE : to.outputs(one.tag())).toList();
        results = slimmer.image(source, variants, outputs, packing.resolve(), repack);
      } else if (repack) {
        throw new InputException("a wheel has no layers to repack; leave --repack out");
      } else if (!to.namesImage()) {
        results = slimmer.wheel(Path.of(source), variants, folder);
      } else {
        throw new InputException("a wheel cannot be pushed or loaded; write it with --output DIR");
      }
    }
    print(results.stream().map(SlimReport::new).toList());
    return 0;
  }

  /** A tag holds neither : nor +, so gfx90a:xnack+ becomes gfx90a-xnack-on. */
  private static String tag(Target target) {
    return target.toString().replaceAll("-(?=:|$)", "-off").replace("+", "-on").replace(':', '-');
  }

  private void print(List<SlimReport> reports) {
    for (SlimReport report : reports) {
      Saving.warnings(report.result().savings()).forEach(this::warn);
      if (!json) {
        (dryRun ? out() : err()).print(report.table());
      }
      report.result().outputs().forEach(written -> err().println("Wrote " + written));
      if (!json && report.result().digest() != null) {
        out().println(report.result().digest());
      }
    }
    if (json) {
      out()
          .println(Json.pretty(Map.of("results", reports.stream().map(SlimReport::json).toList())));
    }
  }
}
