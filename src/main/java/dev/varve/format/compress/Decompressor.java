package dev.varve.format.compress;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdIOException;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import dev.varve.BulkInputStream;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.io.input.CloseShieldInputStream;
import org.jspecify.annotations.Nullable;
import org.tukaani.xz.XZInputStream;

/** Decompresses by the stream's first bytes, since media types and file names are often wrong. */
public final class Decompressor extends BulkInputStream {
  /** Enough for {@code xz -9}; a damaged header can ask for gigabytes. */
  private static final int XZ_MEMORY_KIB = 100 << 10;

  /** The formats, each with the bytes that it begins with. */
  public enum Format {
    GZIP("\\x1f\\x8b\\x08"),
    // The second is a skippable frame, with which pzstd begins.
    ZSTD("\\x28\\xb5\\x2f\\xfd|[\\x50-\\x5f]\\x2a\\x4d\\x18"),
    XZ("\\xfd7zXZ\\x00"),
    BZIP2("BZh[1-9](1AY&SY|\\x17rE8P\\x90)"),
    PLAIN("");

    private final Pattern magic;

    Format(String magic) {
      this.magic = Pattern.compile(magic);
    }

    /** Looks at the start of a stream, and consumes nothing. */
    public static Format of(BufferedInputStream in) throws IOException {
      in.mark(10);
      String start = new String(in.readNBytes(10), ISO_8859_1);
      in.reset();
      return Stream.of(values())
          .filter(format -> format.magic.matcher(start).lookingAt())
          .findFirst()
          .orElseThrow();
    }
  }

  private final Watched watched;
  private final BufferedInputStream source;
  private Format format = Format.PLAIN;
  private @Nullable InputStream decoder;
  private boolean ended;

  Decompressor(InputStream in) {
    watched = new Watched(in);
    source = new BufferedInputStream(watched, 64 << 10);
  }

  /** The decoders of gzip and bzip2 stop after one member; the others read on. */
  private InputStream newDecoder() throws IOException {
    return switch (format) {
      case GZIP -> new GzipCompressorInputStream(CloseShieldInputStream.wrap(source));
      case ZSTD -> new ZstdInputStreamNoFinalizer(source);
      case XZ -> new XZInputStream(source, XZ_MEMORY_KIB);
      case BZIP2 -> new BZip2CompressorInputStream(CloseShieldInputStream.wrap(source));
      case PLAIN -> source;
    };
  }

  private int decode(byte[] buffer, int offset, int length) throws IOException {
    if (decoder == null) {
      format = Format.of(source);
      decoder = newDecoder();
    }
    int count;
    try {
      count = decoder.read(buffer, offset, length);
    } catch (ZstdIOException e) {
      // This decoder reads ahead, so padding shows only as a frame that it does not know.
      source.transferTo(OutputStream.nullOutputStream());
      if (e.getErrorCode() == Zstd.errPrefixUnknown() && watched.lastByte == 0) {
        return -1;
      }
      throw e;
    }
    if (count < 0 && (format == Format.GZIP || format == Format.BZIP2) && skipPadding()) {
      decoder.close();
      decoder = newDecoder();
      return 0;
    }
    return count;
  }

  /** Skips the zeros with which bsdtar fills its last block, and says whether more follows. */
  private boolean skipPadding() throws IOException {
    int next;
    do {
      source.mark(1);
      next = source.read();
    } while (next == 0);
    source.reset();
    return next > 0;
  }

  @Override
  protected int readSome(byte[] buffer, int offset, int length) throws IOException {
    int count = ended ? -1 : 0;
    try {
      while (count == 0) {
        count = decode(buffer, offset, length);
      }
    } catch (IOException e) {
      if (watched.failed) {
        throw e;
      }
      // If the source checks a digest, that is the better error, and lets a store drop the blob.
      source.transferTo(OutputStream.nullOutputStream());
      String why = e instanceof EOFException ? "it ends too soon" : e.getMessage();
      throw new DamagedArchiveException(
          "the " + format.name().toLowerCase(Locale.ROOT) + " stream is damaged: " + why, e);
    }
    if (count < 0) {
      ended = true;
      source.transferTo(OutputStream.nullOutputStream());
    }
    return count;
  }

  @Override
  public void close() throws IOException {
    try (source) {
      if (decoder != null) {
        decoder.close();
      }
    }
  }

  /** Tells a failure of the source from one of the decoder. */
  private static final class Watched extends BulkInputStream {
    private final InputStream in;
    private boolean failed;
    private int lastByte = -1;

    Watched(InputStream in) {
      this.in = in;
    }

    @Override
    protected int readSome(byte[] buffer, int offset, int length) throws IOException {
      try {
        int count = in.read(buffer, offset, length);
        lastByte = count > 0 ? buffer[offset + count - 1] : lastByte;
        return count;
      } catch (IOException e) {
        failed = true;
        throw e;
      }
    }

    @Override
    public void close() throws IOException {
      in.close();
    }
  }
}
