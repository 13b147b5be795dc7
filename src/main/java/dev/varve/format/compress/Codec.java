package dev.varve.format.compress;

import com.github.luben.zstd.ZstdCompressCtx;
import dev.varve.Content;
import dev.varve.format.oci.BlobSink;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.MediaTypes;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * How layers are compressed.
 *
 * <p>Both formats let a stream be a run of independent pieces: gzip members, or zstd frames.
 * Cutting the input at fixed offsets lets every core work on it, and gives the same bytes for any
 * number of cores. It also keeps no compressor's state alive for a stream that is idle, as most of
 * a layer's slices are at any moment.
 */
public enum Codec {
  /** The fastest level: level 3 takes 60% longer for 5% fewer bytes. */
  GZIP(MediaTypes.LAYER_GZIP, 1, 1 << 20),
  ZSTD(MediaTypes.LAYER_ZSTD, 3, 2 << 20);

  private final String mediaType;
  private final int level;
  private final int blockSize;

  Codec(String mediaType, int level, int blockSize) {
    this.mediaType = mediaType;
    this.level = level;
    this.blockSize = blockSize;
  }

  public String mediaType() {
    return mediaType;
  }

  /** Everything that decides the compressed bytes. */
  public String identity() {
    String implementation =
        switch (this) {
          case GZIP -> Gzip.isNative() ? "gzip libdeflate" : "gzip jdk";
          case ZSTD -> "zstd libzstd";
        };
    return implementation + " level " + level + " block " + blockSize;
  }

  /** What the user should know before compressing on this machine. */
  public Optional<String> warning() {
    return this == GZIP && !Gzip.isNative()
        ? Optional.of(
            "libdeflate does not load on this system, so Java's own gzip is used: it is slower, and"
                + " blob and image digests will differ from those built elsewhere")
        : Optional.empty();
  }

  /** Compresses on all cores. Closing the result completes it, and leaves {@code out} open. */
  public OutputStream compress(OutputStream out) {
    return new Compressor(this).only(out);
  }

  /**
   * Reads gzip, zstd, xz, bzip2 or plain bytes, whichever {@code in} holds. The result ends only
   * once {@code in} has been read to its end, and closing it closes {@code in}.
   */
  public static InputStream decompress(InputStream in) throws IOException {
    return new Decompressor(in);
  }

  /**
   * As {@link #decompress}, but quicker on what {@link #GZIP} wrote, for 2 MB more while it is
   * open.
   */
  public static InputStream decompressLayer(InputStream in) throws IOException {
    return Gzip.isNative() ? new GzipMembers(in) : decompress(in);
  }

  /** Compresses some content into a blob. */
  public Descriptor store(BlobSink blobs, Content content) throws IOException {
    return store(blobs, mediaType, content);
  }

  /** Compresses content that is no layer, and so has a media type of its own. */
  public Descriptor store(BlobSink blobs, String type, Content content) throws IOException {
    Content compressed =
        upload -> {
          try (OutputStream out = compress(upload)) {
            content.writeTo(out);
          }
        };
    return blobs.put(type, compressed);
  }

  int blockSize() {
    return blockSize;
  }

  /** Room for a block that does not shrink, in either format. */
  int compressedBound() {
    return blockSize + blockSize / 64;
  }

  /** Compresses one direct buffer from its start to its limit, and leaves {@code out} readable. */
  void compressBlock(ByteBuffer block, ByteBuffer out) throws IOException {
    out.clear();
    switch (this) {
      case GZIP -> Gzip.compress(block, out, level);
      case ZSTD -> {
        try (ZstdCompressCtx zstd = new ZstdCompressCtx()) {
          zstd.setLevel(level).setChecksum(true).compress(out, block);
        }
      }
    }
    out.flip();
  }
}
