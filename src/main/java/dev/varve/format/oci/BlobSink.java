package dev.varve.format.oci;

import dev.varve.Content;
import java.io.IOException;
import java.io.OutputStream;

/** Somewhere that new blobs can be written. */
@FunctionalInterface
public interface BlobSink {
  Upload begin() throws IOException;

  /** Keeps all that {@code content} writes as one blob, or nothing if it fails. */
  default Descriptor put(String mediaType, Content content) throws IOException {
    try (Upload upload = begin()) {
      content.writeTo(upload);
      return upload.commit(mediaType);
    }
  }

  /**
   * A blob on its way in. Closing it without a commit discards it. It may be written by several
   * threads in turn.
   */
  abstract class Upload extends OutputStream {
    /** Keeps the bytes written so far, and names them. */
    public abstract Descriptor commit(String mediaType) throws IOException;
  }
}
