package dev.varve.rocm;

import com.google.common.collect.Maps;
import dev.varve.compress.Codec;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.util.TreeMap;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;

/**
 * What {@code --offload-compress} makes of a bundle. Only its first bytes are unpacked, since they
 * hold the table of contents. After magic, version and method, the header has:
 *
 * <pre>
 * version 1                   plain size (4)  hash (8)
 * version 2   total size (4)  plain size (4)  hash (8)
 * version 3   total size (8)  plain size (8)  hash (8)
 * </pre>
 */
final class CompressedBundle {
  static final String MAGIC = "CCOB";

  private static final int ZLIB = 0;
  private static final int ZSTD = 1;
  private static final String ZSTD_MAGIC = "\050\265\057\375";

  private CompressedBundle() {}

  static Bundle read(Region region) throws IOException {
    ByteBuffer header = region.read(0, 24);
    int version = Short.toUnsignedInt(header.getShort(4));
    int method = Short.toUnsignedInt(header.getShort(6));
    if (method != ZLIB && method != ZSTD) {
      throw new MalformedException("a compressed bundle uses the unknown method " + method);
    }
    return switch (version) {
      case 1 -> {
        Region rest = region.from(20, "a compressed bundle");
        long length = 20 + (method == ZLIB ? zlibLength(rest) : zstdLength(rest));
        yield read(region, method, 20, length, unsigned(header, 8));
      }
      case 2 -> read(region, method, 24, unsigned(header, 8), unsigned(header, 12));
      case 3 -> read(region, method, 32, header.getLong(8), header.getLong(16));
      default ->
          throw new MalformedException(
              "a compressed bundle has format version " + version + "; Varve reads 1 to 3");
    };
  }

  private static Bundle read(Region region, int method, int headerSize, long length, long plainSize)
      throws IOException {
    Region packed = region.part(headerSize, length - headerSize, "a compressed bundle");
    if (method == ZSTD && !packed.startsWith(ZSTD_MAGIC)) {
      throw new MalformedException("a compressed bundle announces zstd but holds other data");
    }
    Bundle plain;
    try (InputStream in =
        method == ZLIB
            ? new InflaterInputStream(packed.stream())
            : Codec.decompress(packed.stream())) {
      plain = Bundle.read(in, plainSize);
    } catch (IOException e) {
      throw damaged(e);
    }
    // Targets are compressed together, so each is charged its share.
    double ratio = (double) length / plainSize;
    return new Bundle(
        new TreeMap<>(Maps.transformValues(plain.bytes(), size -> (long) (size * ratio))), length);
  }

  /** Version 1 does not state its length, and the next bundle follows wherever the stream ends. */
  private static long zlibLength(Region packed) throws IOException {
    Inflater inflater = new Inflater();
    try (InputStream in = new InflaterInputStream(packed.stream(), inflater, 8192)) {
      in.transferTo(OutputStream.nullOutputStream());
      return inflater.getBytesRead();
    } catch (IOException e) {
      throw damaged(e);
    } finally {
      inflater.end();
    }
  }

  /** Steps over one frame's blocks without unpacking them (RFC 8878, section 3.1.1). */
  private static long zstdLength(Region packed) throws IOException {
    int flags = packed.read(4, 1).get() & 0xff;
    boolean singleSegment = (flags & 0x20) != 0;
    int windowBytes = singleSegment ? 0 : 1;
    int dictionaryBytes = (1 << (flags & 3)) >> 1;
    int sizeBytes = flags >> 6 == 0 ? 1 - windowBytes : 1 << (flags >> 6);
    long at = 5L + windowBytes + dictionaryBytes + sizeBytes;
    for (boolean last = false; !last; ) {
      ByteBuffer bytes = packed.read(at, 3);
      int block = (bytes.getShort() & 0xffff) | (bytes.get() & 0xff) << 16;
      boolean oneRepeatedByte = (block >> 1 & 3) == 1;
      last = (block & 1) != 0;
      at += 3 + (oneRepeatedByte ? 1 : block >> 3);
    }
    boolean checksum = (flags & 4) != 0;
    return at + (checksum ? 4 : 0);
  }

  private static IOException damaged(IOException cause) {
    return cause instanceof MalformedException
            || cause instanceof InterruptedIOException
            || cause instanceof ClosedByInterruptException
        ? cause
        : new MalformedException("a compressed bundle is damaged: " + cause.getMessage(), cause);
  }

  private static long unsigned(ByteBuffer header, int offset) {
    return Integer.toUnsignedLong(header.getInt(offset));
  }
}
