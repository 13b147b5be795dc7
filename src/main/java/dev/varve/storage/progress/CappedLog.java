package dev.varve.storage.progress;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Bytes;
import dev.varve.Sizes;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;

/**
 * A log file that drops its middle when it grows too large. The latest lines are always on disk,
 * for a build that is killed.
 */
final class CappedLog implements Closeable {
  private static final int HEAD = 2_000_000;
  private static final int TAIL = 4_000_000;

  /** With room for the tail twice over, no byte is moved more than about once. */
  private static final int CAP = HEAD + 2 * TAIL;

  private final RandomAccessFile file;
  private long size;
  private long written;
  private long headEnd;

  CappedLog(Path path) throws IOException {
    file = new RandomAccessFile(path.toFile(), "rw");
  }

  /** Adds a line, which ends in a newline. */
  void append(byte[] line) throws IOException {
    file.write(line);
    size += line.length;
    written += line.length;
    if (written <= HEAD) {
      headEnd = written;
    }
    if (size > CAP) {
      dropMiddle();
    }
  }

  boolean isWhole() {
    return size == written;
  }

  private void dropMiddle() throws IOException {
    byte[] tail = new byte[TAIL];
    file.seek(size - TAIL);
    file.readFully(tail);
    int start = Bytes.indexOf(tail, (byte) '\n') + 1;
    long dropped = written - headEnd - (TAIL - start);
    file.seek(headEnd);
    file.write(("[varve: " + Sizes.format(dropped) + " of output left out]\n").getBytes(UTF_8));
    file.write(tail, start, TAIL - start);
    size = file.getFilePointer();
    file.setLength(size);
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
