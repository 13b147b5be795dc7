package dev.varve.gpu.elf;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SeekableByteChannel;

/**
 * A bounds-checked byte range of an untrusted file. Every offset and size that a file states is
 * checked here, so the readers need no arithmetic of their own to stay inside it.
 */
final class Region {
  private static final int PAGE = 8192;

  private final SeekableByteChannel file;
  private final long start;
  private final long size;
  private final String what;

  private byte[] page = new byte[0];
  private long pageOffset;

  private Region(SeekableByteChannel file, long start, long size, String what) {
    this.file = file;
    this.start = start;
    this.size = size;
    this.what = what;
  }

  static Region of(SeekableByteChannel file) throws IOException {
    return new Region(file, 0, file.size(), "the file");
  }

  long size() {
    return size;
  }

  /** Where this region begins in its file. */
  long start() {
    return start;
  }

  /** A part of this region; {@code name} stands for it in errors. */
  Region part(long offset, long length, String name) throws MalformedException {
    require(offset, length, name);
    return new Region(file, start + offset, length, name);
  }

  Region from(long offset, String name) throws MalformedException {
    return part(offset, size - offset, name);
  }

  /** A copy of a few bytes, little-endian. */
  ByteBuffer read(long offset, int length) throws IOException {
    require(offset, length, "a field");
    byte[] bytes = new byte[length];
    copy(offset, bytes, 0, length);
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** A field of fixed width, one character a byte. */
  String text(long offset, int length) throws IOException {
    return new String(read(offset, length).array(), ISO_8859_1);
  }

  boolean startsWith(String magic) throws IOException {
    return size >= magic.length() && text(0, magic.length()).equals(magic);
  }

  /** The text from {@code offset} to the next NUL, cut off at {@code limit} bytes. */
  String string(long offset, int limit) throws IOException {
    require(offset, 1, "a name");
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    for (long at = offset; at < size && text.size() < limit && byteAt(at) != 0; at++) {
      text.write(byteAt(at));
    }
    return text.toString(UTF_8);
  }

  /** The offset of the first byte from {@code offset} on that is not padding, or the size. */
  long skipZeros(long offset) throws IOException {
    long at = offset;
    while (at < size && byteAt(at) == 0) {
      at++;
    }
    return at;
  }

  boolean contains(String word) throws IOException {
    for (long at = 0; at < size; at += PAGE - word.length()) {
      if (text(at, (int) Math.min(PAGE, size - at)).contains(word)) {
        return true;
      }
    }
    return false;
  }

  InputStream stream() {
    return new InputStream() {
      private long at;

      @Override
      public int read() throws IOException {
        return at < size ? byteAt(at++) & 0xff : -1;
      }

      @Override
      public int read(byte[] buffer, int offset, int length) throws IOException {
        int count = (int) Math.min(length, size - at);
        copy(at, buffer, offset, count);
        at += count;
        return count == 0 && length > 0 ? -1 : count;
      }

      @Override
      public long skip(long wanted) {
        long count = Math.max(0, Math.min(wanted, size - at));
        at += count;
        return count;
      }
    };
  }

  private void require(long offset, long length, String name) throws MalformedException {
    if (offset < 0 || length < 0 || offset > size || length > size - offset) {
      throw new MalformedException(
          "%s (%s bytes at offset %s) lies outside %s (%d bytes)"
              .formatted(
                  name, Long.toUnsignedString(length), Long.toUnsignedString(offset), what, size));
    }
  }

  private byte byteAt(long offset) throws IOException {
    int index = load(offset);
    return page[index];
  }

  void copy(long offset, byte[] to, int toOffset, int length) throws IOException {
    require(offset, length, "a field");
    if (length >= PAGE) {
      fill(ByteBuffer.wrap(to, toOffset, length), offset);
      return;
    }
    for (int done = 0; done < length; ) {
      int index = load(offset + done);
      int count = Math.min(length - done, page.length - index);
      System.arraycopy(page, index, to, toOffset + done, count);
      done += count;
    }
  }

  /** Brings the byte at {@code offset} into the page, and returns its index there. */
  private int load(long offset) throws IOException {
    if (offset < pageOffset || offset >= pageOffset + page.length) {
      ByteBuffer buffer = ByteBuffer.allocate((int) Math.min(PAGE, size - offset));
      fill(buffer, offset);
      page = buffer.array();
      pageOffset = offset;
    }
    return (int) (offset - pageOffset);
  }

  private void fill(ByteBuffer buffer, long offset) throws IOException {
    file.position(start + offset);
    while (buffer.hasRemaining()) {
      if (file.read(buffer) < 0) {
        throw new EOFException("the file shrank while it was being read");
      }
    }
  }
}
