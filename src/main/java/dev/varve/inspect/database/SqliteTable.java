package dev.varve.inspect.database;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;

/**
 * Walks the rows of one table of an SQLite file. That is all that rpm's database calls for, and a
 * driver would add native code for every platform to the jar.
 *
 * @see <a href="https://www.sqlite.org/fileformat2.html">Database File Format</a>
 */
final class SqliteTable {
  private static final int FILE_HEADER = 100;
  private static final int INTERIOR = 5;
  private static final int LEAF = 13;

  private final ByteBuffer file;
  private final int pageSize;
  private final int usable;

  /** No page belongs to two places, which bounds the work on a damaged file. */
  private final BitSet visited = new BitSet();

  private SqliteTable(ByteBuffer file) {
    int stated = Short.toUnsignedInt(file.getShort(16));
    this.file = file;
    this.pageSize = stated == 1 ? 1 << 16 : stated;
    this.usable = pageSize - Byte.toUnsignedInt(file.get(20));
  }

  /** Passes on the bytes of one column of each row. */
  static void read(ByteBuffer file, String table, int column, Consumer<ByteBuffer> values)
      throws IOException {
    SqliteTable reader = new SqliteTable(file);
    List<Integer> roots = new ArrayList<>();
    // The schema is the table on page 1: type, name, table, root page, SQL.
    reader.walk(
        1,
        row -> {
          if (UTF_8.decode(row.get(1)).toString().equals(table)) {
            roots.add(integer(row.get(3)));
          }
        });
    if (roots.size() != 1) {
      throw new IOException("it has no table " + table);
    }
    reader.walk(roots.get(0), row -> values.accept(row.get(column)));
  }

  private void walk(int root, Consumer<List<ByteBuffer>> rows) throws IOException {
    Deque<Integer> pending = new ArrayDeque<>(List.of(root));
    while (!pending.isEmpty()) {
      int number = pending.pop();
      ByteBuffer page = page(number);
      int header = number == 1 ? FILE_HEADER : 0;
      int type = page.get(header);
      if (type == INTERIOR) {
        pending.add(page.getInt(header + 8));
      } else if (type != LEAF) {
        throw new IOException("page " + number + " is not part of a table");
      }
      int pointers = header + (type == LEAF ? 8 : 12);
      for (int i = 0; i < Short.toUnsignedInt(page.getShort(header + 3)); i++) {
        page.position(Short.toUnsignedInt(page.getShort(pointers + 2 * i)));
        if (type == INTERIOR) {
          pending.add(page.getInt());
        } else {
          rows.accept(columns(payload(page)));
        }
      }
    }
  }

  private ByteBuffer page(int number) throws IOException {
    if (usable < 480 || number < 1 || number > file.limit() / pageSize || visited.get(number)) {
      throw new IOException("page " + number + " is missing or used twice");
    }
    visited.set(number);
    return file.slice((number - 1) * pageSize, pageSize);
  }

  /** A row's bytes: the part in its cell, and the rest from a chain of overflow pages. */
  private ByteBuffer payload(ByteBuffer cell) throws IOException {
    long size = varint(cell);
    varint(cell); // The row's number.
    if (size < 0 || size > Math.min(file.limit(), RpmHeader.MAX_SIZE)) {
      throw new IOException("a row claims " + size + " bytes");
    }
    ByteBuffer payload = ByteBuffer.allocate((int) size);
    int local = localSize((int) size);
    payload.put(cell.slice(cell.position(), local));
    int next = payload.hasRemaining() ? cell.getInt(cell.position() + local) : 0;
    while (payload.hasRemaining()) {
      ByteBuffer overflow = page(next);
      payload.put(overflow.slice(4, Math.min(usable - 4, payload.remaining())));
      next = overflow.getInt(0);
    }
    return payload.flip();
  }

  private int localSize(int size) {
    int most = usable - 35;
    int least = (usable - 12) * 32 / 255 - 23;
    if (size <= most) {
      return size;
    }
    int fillingLastPage = least + (size - least) % (usable - 4);
    return fillingLastPage <= most ? fillingLastPage : least;
  }

  private static List<ByteBuffer> columns(ByteBuffer row) {
    List<ByteBuffer> columns = new ArrayList<>();
    int bodyStart = (int) varint(row);
    for (int at = bodyStart; row.position() < bodyStart; ) {
      int width = width(varint(row));
      columns.add(row.slice(at, width));
      at += width;
    }
    return columns;
  }

  private static int width(long serialType) {
    return switch ((int) serialType) {
      case 0, 1, 2, 3, 4 -> (int) serialType;
      case 5 -> 6;
      case 6, 7 -> 8;
      case 8, 9 -> 0;
      default -> (int) ((serialType - 12) / 2);
    };
  }

  private static int integer(ByteBuffer bigEndian) {
    int value = 0;
    while (bigEndian.hasRemaining()) {
      value = value << 8 | Byte.toUnsignedInt(bigEndian.get());
    }
    return value;
  }

  private static long varint(ByteBuffer in) {
    long value = 0;
    for (int i = 0; i < 8; i++) {
      byte next = in.get();
      value = value << 7 | (next & 0x7f);
      if (next >= 0) {
        return value;
      }
    }
    return value << 8 | Byte.toUnsignedInt(in.get());
  }
}
