package dev.varve.input.image;

import dev.varve.format.oci.Image;
import dev.varve.format.oci.Manifest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** An OCI layout, and the image's tags in it. */
public record LayoutSink(Path path, List<String> tags) implements ImageSink {
  @Override
  public void write(Image image, List<Manifest> attached) throws IOException {
    OciLayout.write(path, tags, image.manifest(), attached, image.blobs());
  }
}
