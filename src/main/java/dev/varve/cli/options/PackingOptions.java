package dev.varve.cli.options;

import dev.varve.InputException;
import dev.varve.Sizes;
import dev.varve.builder.pipeline.Options;
import dev.varve.format.compress.Codec;
import dev.varve.format.layer.Packing;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How layers are cut and compressed. */
public final class PackingOptions {
  private static final long SMALLEST_LAYER_SIZE = 1024;

  @Option(
      names = "--max-layer-size",
      paramLabel = "SIZE",
      description = "Split layers at this uncompressed size. Default: 2GB.")
  private @Nullable String maxLayerSize;

  @Option(
      names = "--compression",
      paramLabel = "gzip|zstd",
      description = "Default: gzip. zstd needs Docker 23 or later to pull.")
  private Codec codec = Codec.GZIP;

  public boolean namesSize() {
    return maxLayerSize != null;
  }

  public Packing resolve() {
    long maxSize =
        maxLayerSize == null ? Options.DEFAULT_MAX_LAYER_SIZE : Sizes.parse(maxLayerSize);
    if (maxSize < SMALLEST_LAYER_SIZE) {
      throw new InputException(
          "--max-layer-size %s is too small to hold a file; add a unit, as in 500MB"
              .formatted(maxLayerSize));
    }
    return new Packing(codec, maxSize);
  }
}
