package dev.varve.cli;

import dev.varve.InputException;
import dev.varve.Sizes;
import dev.varve.builder.pipeline.Outputs;
import dev.varve.builder.pipeline.Services;
import dev.varve.cli.options.CopyDestinations;
import dev.varve.cli.options.PackingOptions;
import dev.varve.format.layer.Packing;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Json;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    name = "repack",
    description =
        "Cut any image into blobs by package, so that its updates are small. Needs no recipe and no engine.",
    footer = {
      "  varve repack docker-daemon:app:2 --push ghcr.io/me/app:2",
      "  varve repack rocm/dev-ubuntu-24.04:latest --output out"
    })
final class RepackCommand extends Subcommand {
  /** Uncompressed layers may take one part in so many of the store's free space. */
  private static final int SHARE_OF_DISK = 3;

  /** An image's blobs, and their bytes. */
  private record Extent(int blobs, long size) {
    static Extent of(Image image) {
      List<Descriptor> layers = image.manifest().layers();
      return new Extent(layers.size(), layers.stream().mapToLong(Descriptor::size).sum());
    }

    String text() {
      return Sizes.format(size) + " in " + blobs + (blobs == 1 ? " blob" : " blobs");
    }
  }

  private record Result(Digest digest, List<String> outputs, Extent before, Extent after) {}

  @Parameters(paramLabel = "IMAGE", description = "Any image that inspect takes.")
  private String source;

  @Mixin private CopyDestinations to;

  @Mixin private PackingOptions packing;

  @Option(names = "--json", description = "Print the result as one JSON object.")
  private boolean json;

  @Mixin private CommonOptions common;

  @Override
  public Integer call() throws IOException {
    if (to.isEmpty()) {
      throw new InputException("say where the result goes, with --output, --push or --load");
    }
    Result result = repack(to.outputs(""), packing.resolve());
    err().println("Repacked " + result.before().text() + " to " + result.after().text());
    result.outputs().forEach(written -> err().println("Wrote " + written));
    out().println(json ? Json.pretty(result) : result.digest().toString());
    return 0;
  }

  private Result repack(Outputs outputs, Packing rules) throws IOException {
    try (Session session = common.open(host());
        Services.Transfers via = session.services().transfers()) {
      rules.codec().warning().ifPresent(session::warn);
      Services services = session.services();
      Image given = services.images().open(source, via.blobs());
      Image repacked =
          services.repacker(rules, via).repack(given, services.store().freeSpace() / SHARE_OF_DISK);
      outputs.write(repacked, services, via);
      return new Result(
          repacked.manifest().digest(), outputs.names(), Extent.of(given), Extent.of(repacked));
    }
  }
}
