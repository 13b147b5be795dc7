package dev.varve.gpu.elf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.collect.Maps;
import com.google.common.hash.Hashing;
import com.google.common.hash.HashingOutputStream;
import dev.varve.BulkInputStream;
import dev.varve.format.compress.Codec;
import dev.varve.format.compress.ZstdFrame;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ClosedByInterruptException;
import java.util.TreeMap;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;

/**
 * What {@code --offload-compress} makes of a bundle. After magic, version and method, the header
 * has:
 *
 * <pre>
 * version 1                   plain size (4)  hash (8)
 * version 2   total size (4)  plain size (4)  hash (8)
 * version 3   total size (8)  plain size (8)  hash (8)
 * </pre>
 */
record CompressedBundle(int version, int method, long plainSize, long hash, Region packed) {
  static final String MAGIC = "CCOB";

  private static final int ZLIB = 0;
  private static final int ZSTD = 1;
  private static final String ZSTD_MAGIC = "\050\265\057\375";

  /** Reads the header at the start of {@code region}. */
  static CompressedBundle at(Region region) throws IOException {
    ByteBuffer start = region.read(0, 8);
    int version = Short.toUnsignedInt(start.getShort(4));
    int method = Short.toUnsignedInt(start.getShort(6));
    if (method != ZLIB && method != ZSTD) {
      throw new MalformedException("a compressed bundle uses the unknown method " + method);
    }
    if (version < 1 || version > 3) {
      throw new MalformedException(
          "a compressed bundle has format version " + version + "; Varve reads 1 to 3");
    }
    int size = headerSize(version);
    ByteBuffer header = region.read(0, size);
    Region rest = region.from(size, "a compressed bundle");
    if (method == ZSTD && !rest.startsWith(ZSTD_MAGIC)) {
      throw new MalformedException("a compressed bundle announces zstd but holds other data");
    }
    long length =
        switch (version) {
          case 1 -> method == ZLIB ? zlibLength(rest) : zstdLength(rest);
          case 2 -> unsigned(header, 8) - size;
          default -> header.getLong(8) - size;
        };
    return new CompressedBundle(
        version,
        method,
        version == 3 ? header.getLong(16) : unsigned(header, size - 12),
        header.getLong(size - 8),
        rest.part(0, length, "a compressed bundle"));
  }

  private static int headerSize(int version) {
    return version == 3 ? 32 : 16 + 4 * version;
  }

  /** Unpacks only the first bytes, which hold the table of contents. */
  Bundle table() throws IOException {
    Bundle plain;
    try (InputStream in = open()) {
      plain = Bundle.read(in, plainSize);
    }
    // Targets are compressed together, so each is charged its share.
    long length = headerSize(version) + packed.size();
    double ratio = (double) length / plainSize;
    return new Bundle(
        plain.entries(),
        new TreeMap<>(Maps.transformValues(plain.bytes(), size -> (long) (size * ratio))),
        length);
  }

  /** The uncompressed bundle. Damage to it is a {@link MalformedException}. */
  InputStream open() throws IOException {
    InputStream in =
        method == ZLIB
            ? new InflaterInputStream(packed.stream())
            : Codec.decompress(packed.stream());
    return new BulkInputStream() {
      @Override
      protected int readSome(byte[] buffer, int offset, int length) throws IOException {
        try {
          return in.read(buffer, offset, length);
        } catch (IOException e) {
          throw damaged(e);
        }
      }

      @Override
      public void close() throws IOException {
        in.close();
      }
    };
  }

  /** Compresses another bundle of {@code size} bytes by this one's method. Closes {@code out}. */
  OutputStream compress(OutputStream out, long size) throws IOException {
    return method == ZLIB ? new DeflaterOutputStream(out) : ZstdFrame.open(out, size);
  }

  byte[] header() {
    int size = headerSize(version);
    ByteBuffer header = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    header.put(MAGIC.getBytes(ISO_8859_1)).putShort((short) version).putShort((short) method);
    switch (version) {
      case 1 -> header.putInt((int) plainSize);
      case 2 -> header.putInt((int) (size + packed.size())).putInt((int) plainSize);
      default -> header.putLong(size + packed.size()).putLong(plainSize);
    }
    return header.putLong(hash).array();
  }

  /** Hashes an uncompressed bundle. Its header holds 8 bytes of that, for comgr's cache. */
  @SuppressWarnings("deprecation") // The format chose MD5.
  static HashingOutputStream hashing(OutputStream out) {
    return new HashingOutputStream(Hashing.md5(), out);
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
