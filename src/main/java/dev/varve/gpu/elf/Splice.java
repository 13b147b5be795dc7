package dev.varve.gpu.elf;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Longs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.NonWritableChannelException;
import java.nio.channels.SeekableByteChannel;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** A file with some of its ranges replaced, which is read without ever being written out. */
final class Splice implements SeekableByteChannel {
  /** Bytes to put in. */
  record Piece(long size, Source source) {
    static Piece of(Region region) {
      return new Piece(region.size(), region::copy);
    }

    static Piece of(byte[] bytes) {
      return new Piece(
          bytes.length,
          (at, to, offset, length) -> System.arraycopy(bytes, (int) at, to, offset, length));
    }

    static Piece zeros(long size) {
      return new Piece(
          size, (at, to, offset, length) -> Arrays.fill(to, offset, offset + length, (byte) 0));
    }

    static long total(List<Piece> pieces) {
      return pieces.stream().mapToLong(Piece::size).sum();
    }
  }

  interface Source {
    void copy(long at, byte[] to, int offset, int length) throws IOException;
  }

  /** Puts {@code pieces} in place of {@code length} bytes of the file. */
  record Edit(long start, long length, List<Piece> pieces) {

    static Edit overwrite(long start, byte[] bytes) {
      return new Edit(start, bytes.length, List.of(Piece.of(bytes)));
    }

    /** Overwrites a little-endian number of 64 bits. */
    static Edit word(long start, long value) {
      return overwrite(start, Longs.toByteArray(Long.reverseBytes(value)));
    }

    long shrinkage() {
      return length - Piece.total(pieces);
    }
  }

  private final NavigableMap<Long, Piece> pieces = new TreeMap<>();
  private long size;
  private long position;

  Splice(Region file, List<Edit> edits) throws MalformedException {
    long at = 0;
    for (Edit edit : edits.stream().sorted(Comparator.comparingLong(Edit::start)).toList()) {
      if (edit.start < at) {
        throw new MalformedException("its tables overlap");
      }
      append(Piece.of(file.part(at, edit.start - at, "a table")));
      edit.pieces.forEach(this::append);
      at = edit.start + edit.length;
    }
    append(Piece.of(file.from(at, "a table")));
  }

  private void append(Piece piece) {
    if (piece.size > 0) {
      pieces.put(size, piece);
      size += piece.size;
    }
  }

  /** Reads into a buffer on the heap. */
  @Override
  public int read(ByteBuffer buffer) throws IOException {
    if (position >= size) {
      return -1;
    }
    Map.Entry<Long, Piece> piece = requireNonNull(pieces.floorEntry(position));
    long at = position - piece.getKey();
    int count = (int) Math.min(buffer.remaining(), piece.getValue().size - at);
    piece
        .getValue()
        .source
        .copy(at, buffer.array(), buffer.arrayOffset() + buffer.position(), count);
    buffer.position(buffer.position() + count);
    position += count;
    return count;
  }

  @Override
  public long position() {
    return position;
  }

  @Override
  public SeekableByteChannel position(long offset) {
    position = offset;
    return this;
  }

  @Override
  public long size() {
    return size;
  }

  @Override
  public int write(ByteBuffer buffer) {
    throw new NonWritableChannelException();
  }

  @Override
  public SeekableByteChannel truncate(long length) {
    throw new NonWritableChannelException();
  }

  @Override
  public boolean isOpen() {
    return true;
  }

  @Override
  public void close() {}
}
