package dev.varve.layer;

import dev.varve.compress.Codec;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Digest;
import dev.varve.oci.Image;
import dev.varve.oci.VerifyingInputStream;
import dev.varve.tar.EntrySink;
import dev.varve.tar.TarCursor;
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
    try (InputStream tar = new VerifyingInputStream(Codec.decompress(in), diffId, what)) {
      new TarCursor(tar, TarCursor.Kind.VERIFIED_LAYER).into(sink);
    }
  }
}
