package dev.varve.sandbox;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;

/**
 * A layer with next to nothing in it, with which to try a runner when there is no image at hand.
 */
public final class TrialLayer {
  private TrialLayer() {}

  public static RootfsLayer create() throws IOException {
    ByteArrayOutputStream tar = new ByteArrayOutputStream();
    Entries.of(List.of(Entry.directory(Name.of("tmp"), 01777))).writeTar(tar);
    Descriptor blob = Descriptor.of(MediaTypes.LAYER, tar.toByteArray());
    return new RootfsLayer(blob, blob.digest(), any -> new ByteArrayInputStream(tar.toByteArray()));
  }
}
