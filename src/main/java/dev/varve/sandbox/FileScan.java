package dev.varve.sandbox;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.BulkOutputStream;
import dev.varve.format.tar.Name;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * The files of a sandbox at one moment. Whatever changes a file moves its ctime, which no step can
 * set back, so two scans find every change without reading any file.
 */
public final class FileScan {

  /** Writes a record for each file outside the {@link #pruned} folders. */
  public interface Lister {
    void scan(OutputStream records) throws IOException;
  }

  /**
   * What a scan says of one file. The ctime's digits are good only for telling a change. The mtime
   * is in microseconds.
   */
  public record Stat(
      char type,
      long inode,
      int links,
      int mode,
      long uid,
      long gid,
      long size,
      long ctime,
      long mtime) {
    public boolean isDirectory() {
      return type == 'd';
    }

    /** Sockets cannot be in a tar, and mean nothing without their process. */
    boolean isSocket() {
      return type == 's';
    }
  }

  private FileScan() {}

  /** The folders that a scan leaves out: the kernel's, and those that are {@code ignored}. */
  public static List<String> pruned(List<String> ignored) {
    return Stream.concat(Stream.of("/dev", "/proc", "/sys", Toolbox.FOLDER), ignored.stream())
        .toList();
  }

  public static Map<Name, Stat> all(Lister lister) throws IOException {
    Map<Name, Stat> files = new HashMap<>();
    run(lister, files::put);
    return files;
  }

  static void run(Lister lister, BiConsumer<Name, Stat> files) throws IOException {
    lister.scan(new Records(files));
  }

  /**
   * Parses records of the form {@code TYPE INODE LINKS MODE UID GID SIZE CTIME MTIME PATH}, each
   * ended by a NUL.
   */
  private static final class Records extends BulkOutputStream {
    private final BiConsumer<Name, Stat> files;
    private final ByteArrayOutputStream record = new ByteArrayOutputStream();
    private int at;

    Records(BiConsumer<Name, Stat> files) {
      this.files = files;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
      int start = offset;
      for (int i = offset; i < offset + length; i++) {
        if (bytes[i] == 0) {
          record.write(bytes, start, i - start);
          parse(record.toString(ISO_8859_1));
          record.reset();
          start = i + 1;
        }
      }
      record.write(bytes, start, offset + length - start);
    }

    private void parse(String text) {
      at = 2;
      long inode = number(text, 10);
      int links = (int) number(text, 10);
      int mode = (int) number(text, 8);
      long uid = number(text, 10);
      long gid = number(text, 10);
      long size = number(text, 10);
      long ctime = number(text, 10);
      int point = text.indexOf('.', at);
      long mtime =
          Long.parseLong(text, at, point, 10) * 1_000_000
              + Long.parseLong(text, point + 1, point + 7, 10);
      at = text.indexOf(' ', point) + 1;
      files.accept(
          Name.ofLatin1(text.substring(at)),
          new Stat(text.charAt(0), inode, links, mode, uid, gid, size, ctime, mtime));
    }

    /**
     * The next field's lowest 64 bits, as if it had no point. Splitting and BigDecimal would take
     * as long as find.
     */
    private long number(String text, int radix) {
      long value = 0;
      for (char next = text.charAt(at++); next != ' '; next = text.charAt(at++)) {
        value = next == '.' ? value : value * radix + next - '0';
      }
      return value;
    }
  }
}
