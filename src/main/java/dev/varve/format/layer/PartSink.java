package dev.varve.format.layer;

import dev.varve.format.compress.Codec;
import dev.varve.format.oci.BlobSink;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.commons.io.function.IOFunction;

/** Where the parts of a layer go. */
public interface PartSink {
  /**
   * A part's tar. With the codec, this decides every byte of its blob.
   *
   * @param parkedAt where a block ends early, since the part was full; 0 if none does
   */
  record Tar(Digest diffId, long size, long parkedAt) {}

  /**
   * A part on its way.
   *
   * @param bytes closing it without a commit discards the part
   */
  record Draft(OutputStream bytes, IOFunction<Tar, Descriptor> commit) {}

  /** Whether it takes compressed bytes, or else the tar as it is. */
  default boolean compresses() {
    return true;
  }

  Draft begin(String group) throws IOException;

  /** Makes a blob of each part. */
  static PartSink of(BlobSink blobs, Codec codec) {
    return group -> {
      BlobSink.Upload upload = blobs.begin();
      return new Draft(upload, tar -> upload.commit(codec.mediaType()));
    };
  }
}
