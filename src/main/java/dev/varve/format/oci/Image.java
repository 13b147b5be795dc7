package dev.varve.format.oci;

import dev.varve.VarveException;
import java.io.IOException;
import java.util.List;

/** One platform's image, and where its layers can be read. */
public record Image(Manifest manifest, ImageConfig config, BlobSource blobs) {
  public Image {
    if (manifest.layers().size() != config.diffIds().size()) {
      throw new VarveException(
          "the image %s is damaged: its manifest has %d layers and its configuration %d"
              .formatted(manifest.digest(), manifest.layers().size(), config.diffIds().size()));
    }
  }

  public static Image of(ImageConfig config, List<Descriptor> layers, BlobSource blobs) {
    return new Image(Manifest.image(config.descriptor(), layers), config, blobs);
  }

  /** Reads the configuration that {@code manifest} points to. */
  public static Image read(Manifest manifest, BlobSource blobs) throws IOException {
    byte[] config = blobs.read(manifest.config());
    return new Image(
        manifest, ImageConfig.parse(config, "the configuration of " + manifest.digest()), blobs);
  }
}
