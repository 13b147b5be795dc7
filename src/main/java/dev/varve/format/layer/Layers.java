package dev.varve.format.layer;

import dev.varve.format.compress.Codec;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.VerifyingInputStream;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.TarCursor;
import java.io.IOException;
import java.io.InputStream;

/** Reads the layers of any image, Varve's or not. */
public final class Layers {
  private Layers() {}

  /** Gives the entries of one layer, and fails at its end unless it has its diff ID. */
  public static void read(Image image, int index, EntrySink sink) throws IOException {
    Descriptor blob = image.manifest().layers().get(index);
    Digest diffId = image.config().diffIds().get(index);
    read(blob, image.blobs().open(blob), diffId, sink);
  }

  /** The same for a blob that is open already, and which this closes. */
  public static void read(Descriptor blob, InputStream in, Digest diffId, EntrySink sink)
      throws IOException {
    String what = "the uncompressed layer " + blob.digest().brief();
    try (InputStream tar = new VerifyingInputStream(Codec.decompressLayer(in), diffId, what)) {
      new TarCursor(tar, TarCursor.Kind.VERIFIED_LAYER).into(sink);
    }
  }
}
