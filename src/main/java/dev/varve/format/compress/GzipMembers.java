package dev.varve.format.compress;

import static com.google.common.primitives.Bytes.concat;

import com.fulcrumgenomics.jlibdeflate.LibdeflateDecompressor;
import com.fulcrumgenomics.jlibdeflate.LibdeflateException;
import dev.varve.BulkInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.util.HexFormat;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.CloseShieldInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads Varve's own gzip with libdeflate, which takes only whole members and is twice as fast as
 * the JDK. From the first thing that is no such member, a {@link Decompressor} reads on.
 */
final class GzipMembers extends BulkInputStream {
  private static final ByteBuffer OWN_HEADER =
      ByteBuffer.wrap(HexFormat.of().parseHex("1f8b08000000000004ff"));

  /** Stands for the members that were read, so that what follows counts as following gzip. */
  private static final byte[] EMPTY_MEMBER =
      HexFormat.of().parseHex("1f8b08000000000000ff03000000000000000000");

  /** Direct buffers are freed late, so they are used again. */
  private static final Queue<ByteBuffer> SPARE = new ConcurrentLinkedQueue<>();

  private final InputStream source;
  private final byte[] transfer = new byte[64 << 10];
  private final ByteBuffer in = borrow();
  private final ByteBuffer out = borrow();
  private boolean begun;
  private boolean closed;
  private @Nullable InputStream rest;

  GzipMembers(InputStream source) {
    this.source = source;
  }

  private static ByteBuffer borrow() {
    ByteBuffer buffer = SPARE.poll();
    return (buffer == null ? ByteBuffer.allocateDirect(Codec.GZIP.compressedBound()) : buffer)
        .limit(0);
  }

  @Override
  protected int readSome(byte[] buffer, int offset, int length) throws IOException {
    if (closed) {
      throw new ClosedChannelException();
    }
    while (rest == null && !out.hasRemaining()) {
      if (!inflateMember()) {
        rest = Codec.decompress(unread());
      }
    }
    if (rest != null) {
      return rest.read(buffer, offset, length);
    }
    int count = Math.min(length, out.remaining());
    out.get(buffer, offset, count);
    return count;
  }

  private boolean inflateMember() throws IOException {
    in.compact();
    for (int count;
        in.hasRemaining()
            && (count = source.read(transfer, 0, Math.min(transfer.length, in.remaining())))
                >= 0; ) {
      in.put(transfer, 0, count);
    }
    in.flip();
    if (!in.slice(0, Math.min(in.limit(), OWN_HEADER.limit())).equals(OWN_HEADER)) {
      return false;
    }
    try (LibdeflateDecompressor libdeflate = new LibdeflateDecompressor()) {
      libdeflate.gzipDecompressEx(in, out.clear());
    } catch (LibdeflateException largerOrDamaged) {
      return false;
    }
    out.flip();
    begun = true;
    return true;
  }

  private InputStream unread() {
    byte[] held = new byte[in.remaining()];
    in.get(held);
    byte[] start = begun ? concat(EMPTY_MEMBER, held) : held;
    return new SequenceInputStream(
        new ByteArrayInputStream(start), CloseShieldInputStream.wrap(source));
  }

  @Override
  public void close() throws IOException {
    if (!closed) {
      closed = true;
      SPARE.addAll(List.of(in, out));
    }
    try (source) {
      IOUtils.close(rest);
    }
  }
}
