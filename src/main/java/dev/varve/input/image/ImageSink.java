package dev.varve.input.image;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Manifest;
import java.io.IOException;
import java.util.List;

/** A place to which an image is written. A write that fails leaves no tag on a broken image. */
public interface ImageSink {
  /** May start on layers that the image will hold, while the rest of it is still being built. */
  default void sendAhead(List<Descriptor> layers) {}

  /** Writes an image, and the manifests attached to it if this place can keep them. */
  void write(Image image, List<Manifest> attached) throws IOException;
}
