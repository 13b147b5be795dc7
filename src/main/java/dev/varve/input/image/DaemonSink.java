package dev.varve.input.image;

import dev.varve.format.oci.Image;
import dev.varve.format.oci.Manifest;
import dev.varve.sandbox.docker.Engines;
import java.io.IOException;
import java.util.List;

/** The container engine, and the image's names in it. */
public record DaemonSink(Engines engines, List<String> names) implements ImageSink {
  @Override
  public void write(Image image, List<Manifest> attached) throws IOException {
    engines.get().load(image, names);
  }
}
