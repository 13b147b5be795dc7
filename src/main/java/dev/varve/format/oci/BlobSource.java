package dev.varve.format.oci;

import dev.varve.Sizes;
import dev.varve.VarveException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** Somewhere that blobs can be read from. */
public interface BlobSource {
  /** Opens a blob. The stream fails at its end if the bytes do not have the blob's digest. */
  InputStream open(Descriptor blob) throws IOException;

  /**
   * Like {@link #open}, but need not wait for the whole of a download. It is for a reader that
   * drops what it has made if the stream fails.
   */
  default InputStream openAsItArrives(Descriptor blob) throws IOException {
    return open(blob);
  }

  /** Reads a blob that is known to be small, such as a configuration. */
  default byte[] read(Descriptor blob) throws IOException {
    int limit = 64 << 20;
    try (InputStream in = open(blob)) {
      byte[] bytes = in.readNBytes(limit);
      if (bytes.length == limit) {
        throw new VarveException(
            blob.digest() + " should be a document but is over " + Sizes.format(limit));
      }
      return bytes;
    }
  }

  default void copy(Descriptor blob, OutputStream out) throws IOException {
    try (InputStream in = open(blob)) {
      in.transferTo(out);
    }
  }
}
