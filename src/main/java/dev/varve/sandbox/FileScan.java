package dev.varve.sandbox;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.BulkOutputStream;
import dev.varve.Varve;
import dev.varve.VarveException;
import dev.varve.format.tar.Name;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * The files of a sandbox at one moment. Whatever changes a file moves its ctime, which no step can
 * set back, so two scans find every change without reading any file.
 */
public final class FileScan {
  /** The shell functions that list and pack files, wherever a runner has them run. */
  public static final String SCRIPT = Varve.resource(FileScan.class, "files.sh");

  /** Runs the script's {@code scan} on some patterns, and returns its exit code. */
  public interface Lister {
    int scan(List<String> patterns, OutputStream records) throws IOException;
  }

  private static final int NO_GNU_TOOLS = 3;

  /** What {@code find} says of one file. The ctime's digits are good only for telling a change. */
  public record Stat(char type, long inode, int links, int mode, long uid, long gid, long ctime) {
    boolean isDirectory() {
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
    return Stream.concat(Stream.of("/dev", "/proc", "/sys"), ignored.stream()).toList();
  }

  /** Every file outside {@code pruned}; empty if the image lacks the tools to list them. */
  public static Optional<Map<Name, Stat>> all(Lister lister, List<String> pruned)
      throws IOException {
    Map<Name, Stat> files = new HashMap<>();
    return run(lister, pruned, files::put) ? Optional.of(files) : Optional.empty();
  }

  /** Reports every file outside {@code pruned}; false if the image lacks the tools for that. */
  static boolean run(Lister lister, List<String> pruned, BiConsumer<Name, Stat> files)
      throws IOException {
    List<String> patterns =
        pruned.stream().map(folder -> folder.replaceAll("[\\\\*?\\[]", "\\\\$0")).toList();
    int status = lister.scan(patterns, new Records(files));
    if (status != 0 && status != NO_GNU_TOOLS) {
      throw new VarveException(
          "its files could not be listed: find ended with exit code " + status);
    }
    return status == 0;
  }

  /**
   * Parses records of the form {@code TYPE INODE LINKS MODE UID GID CTIME PATH}, each ended by a
   * NUL.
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
      long ctime = number(text, 10);
      files.accept(
          Name.ofLatin1(text.substring(at)),
          new Stat(text.charAt(0), inode, links, mode, uid, gid, ctime));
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
