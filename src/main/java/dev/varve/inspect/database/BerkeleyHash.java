package dev.varve.inspect.database;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.BitSet;
import java.util.function.Consumer;

/** Walks the values of a Berkeley DB hash file, which rpm kept its packages in up to EL 8. */
final class BerkeleyHash {
  private static final int MAGIC = 0x061561;
  private static final int PAGE_HEADER = 26;
  private static final int UNSORTED_PAGE = 2;
  private static final int SORTED_PAGE = 13;
  private static final int INLINE = 1;
  private static final int OFF_PAGE = 3;

  private final ByteBuffer file;
  private final int pageSize;
  private final BitSet overflowSeen = new BitSet();

  private BerkeleyHash(ByteBuffer file) {
    this.file = file;
    this.pageSize = file.getInt(20);
  }

  static void read(ByteBuffer bytes, Consumer<ByteBuffer> values) throws IOException {
    ByteBuffer file = bytes.duplicate().order(ByteOrder.LITTLE_ENDIAN);
    if (file.getInt(12) != MAGIC || file.getInt(20) < 512) {
      throw new IOException("it is not a little-endian Berkeley DB hash file");
    }
    new BerkeleyHash(file).walk(values);
  }

  /** Freed pages change their type, so a plain scan finds the live values and no others. */
  private void walk(Consumer<ByteBuffer> values) throws IOException {
    for (int number = 1; number < file.limit() / pageSize; number++) {
      ByteBuffer page = page(number);
      if (page.get(25) != SORTED_PAGE && page.get(25) != UNSORTED_PAGE) {
        continue;
      }
      // Keys and values alternate, and fill the page from its end: a value stops at its key.
      for (int i = 1; i < half(page, 20); i += 2) {
        int key = half(page, PAGE_HEADER + 2 * (i - 1));
        int value = half(page, PAGE_HEADER + 2 * i);
        if (page.get(value) == INLINE) {
          values.accept(page.slice(value + 1, key - value - 1));
        } else if (page.get(value) == OFF_PAGE) {
          values.accept(overflow(page.getInt(value + 4), page.getInt(value + 8)));
        }
      }
    }
  }

  private ByteBuffer overflow(int first, int size) throws IOException {
    if (size < 0 || size > Math.min(file.limit(), RpmHeader.MAX_SIZE)) {
      throw new IOException("a value claims " + size + " bytes");
    }
    ByteBuffer value = ByteBuffer.allocate(size);
    for (int number = first; value.hasRemaining(); ) {
      if (number < 1 || number >= file.limit() / pageSize || overflowSeen.get(number)) {
        throw new IOException("page " + number + " is missing or used twice");
      }
      overflowSeen.set(number);
      ByteBuffer page = page(number);
      value.put(page.slice(PAGE_HEADER, Math.min(half(page, 22), value.remaining())));
      number = page.getInt(16);
    }
    return value.flip();
  }

  private ByteBuffer page(int number) {
    return file.slice(number * pageSize, pageSize).order(file.order());
  }

  private static int half(ByteBuffer page, int offset) {
    return Short.toUnsignedInt(page.getShort(offset));
  }
}
