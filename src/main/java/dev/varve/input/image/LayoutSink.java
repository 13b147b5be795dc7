package dev.varve.input.image;

import dev.varve.format.oci.Image;
import dev.varve.format.oci.Manifest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** An OCI layout, and the image's tags in it. */
public record LayoutSink(Path path, List<String> tags) implements ImageSink {
  /**
   * A folder as a user names it: bare, or after {@code oci:}, as the commands that read it want.
   */
  public static LayoutSink named(Path folder, List<String> tags) {
    return new LayoutSink(Path.of(folder.toString().replaceFirst("^oci:(?=.)", "")), tags);
  }

  @Override
  public void write(Image image, List<Manifest> attached) throws IOException {
    OciLayout.write(path, tags, image.manifest(), attached, image.blobs());
  }
}
