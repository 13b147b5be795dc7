package dev.varve.format.tar;

import com.google.common.base.Splitter;
import dev.varve.BulkInputStream;
import dev.varve.Sizes;
import dev.varve.format.compress.DamagedArchiveException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveSparseEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveStructSparse;
import org.apache.commons.io.function.IOSupplier;

/**
 * Where the stored bytes of a sparse file belong, in any of GNU tar's four formats.
 *
 * @see <a href="https://www.gnu.org/software/tar/manual/html_node/Sparse-Formats.html">GNU tar</a>
 */
final class SparseMap {
  /** Holes cost an archive nothing, so without a limit one header could be read for years. */
  private static final long MAX_HOLES = 64L << 30;

  private static final int MAX_EXTENTS = 1 << 18;

  private record Extent(long offset, long length) {
    long end() {
      return offset + length;
    }
  }

  private final TarArchiveEntry header;
  private final PaxRecords records;
  private final List<Extent> extents = new ArrayList<>();
  private long mapBytes;

  SparseMap(TarArchiveEntry header, PaxRecords records) {
    this.header = header;
    this.records = records;
  }

  boolean isPresent() {
    return header.isOldGNUSparse()
        || records.get("GNU.sparse.size").isPresent()
        || records.get("GNU.sparse.realsize").isPresent();
  }

  /** The file's size, holes included. */
  long size() throws DamagedArchiveException {
    return records.number(
        "GNU.sparse.realsize", records.number("GNU.sparse.size", header.getRealSize()));
  }

  /** Reads the oldest format's map, which runs on in blocks between the header and the body. */
  void readHeaderBlocks(IOSupplier<byte[]> blocks) throws IOException {
    if (!header.isOldGNUSparse()) {
      return;
    }
    addAll(Objects.requireNonNullElse(header.getSparseHeaders(), List.of()));
    boolean more = header.isExtended();
    while (more) {
      TarArchiveSparseEntry next = parse(blocks.get());
      addAll(next.getSparseHeaders());
      more = next.isExtended();
    }
  }

  private static TarArchiveSparseEntry parse(byte[] block) throws DamagedArchiveException {
    try {
      return new TarArchiveSparseEntry(block);
    } catch (IOException | IllegalArgumentException e) {
      throw new DamagedArchiveException("a sparse file's map holds a field that is no number", e);
    }
  }

  /** The whole file, from a body of {@code storedSize} bytes. */
  InputStream expand(InputStream stored, long storedSize) throws IOException {
    if (records.get("GNU.sparse.major").isPresent()) {
      readFromBody(stored);
    } else {
      readFromRecords();
    }
    long data = extents.stream().mapToLong(Extent::length).sum();
    long size = size();
    if (mapBytes + data != storedSize || end() > size) {
      throw new DamagedArchiveException("a sparse file's map does not agree with its size");
    }
    if (size - data > MAX_HOLES) {
      throw new DamagedArchiveException(
          "a sparse file has %s of holes, and the limit is %s"
              .formatted(Sizes.format(size - data), Sizes.format(MAX_HOLES)));
    }
    extents.add(new Extent(size, 0));
    return new Expanded(stored, extents);
  }

  private void readFromRecords() throws DamagedArchiveException {
    List<String> numbers =
        records
            .get("GNU.sparse.map")
            .map(Splitter.on(',')::splitToList)
            .orElseGet(() -> records.all(Set.of("GNU.sparse.offset", "GNU.sparse.numbytes")));
    for (int i = 0; i + 1 < numbers.size(); i += 2) {
      add(number(numbers.get(i)), number(numbers.get(i + 1)));
    }
  }

  private void readFromBody(InputStream stored) throws IOException {
    for (long left = readLine(stored); left > 0; left--) {
      add(readLine(stored), readLine(stored));
    }
    int padding = TarHeaders.padding(mapBytes);
    stored.readNBytes(padding);
    mapBytes += padding;
  }

  private long readLine(InputStream stored) throws IOException {
    StringBuilder line = new StringBuilder();
    for (int c = stored.read(); c != '\n'; c = stored.read()) {
      if (c < 0 || line.length() > 20) {
        throw new DamagedArchiveException("a line of a sparse file's map does not end");
      }
      line.append((char) c);
    }
    mapBytes += line.length() + 1;
    return number(line.toString());
  }

  private static long number(String text) throws DamagedArchiveException {
    return PaxRecords.number(text, "a field of a sparse file's map");
  }

  private void addAll(List<TarArchiveStructSparse> slots) throws DamagedArchiveException {
    for (TarArchiveStructSparse slot : slots) {
      add(slot.getOffset(), slot.getNumbytes());
    }
  }

  private void add(long offset, long length) throws DamagedArchiveException {
    if (length == 0) {
      return;
    }
    if (offset < end() || offset + length < offset) {
      throw new DamagedArchiveException("a sparse file's map is out of order");
    }
    if (extents.size() == MAX_EXTENTS) {
      throw new DamagedArchiveException("a sparse file has over " + MAX_EXTENTS + " pieces");
    }
    extents.add(new Extent(offset, length));
  }

  private long end() {
    return extents.isEmpty() ? 0 : extents.get(extents.size() - 1).end();
  }

  /** The stored bytes, with zeros ahead of each extent. */
  private static final class Expanded extends BulkInputStream {
    private final InputStream stored;
    private final List<Extent> extents;
    private int index;
    private long position;

    Expanded(InputStream stored, List<Extent> extents) {
      this.stored = stored;
      this.extents = extents;
    }

    @Override
    protected int readSome(byte[] buffer, int offset, int length) throws IOException {
      while (index < extents.size() && position == extents.get(index).end()) {
        index++;
      }
      if (index == extents.size()) {
        return -1;
      }
      Extent extent = extents.get(index);
      int count;
      if (position < extent.offset) {
        count = (int) Math.min(length, extent.offset - position);
        Arrays.fill(buffer, offset, offset + count, (byte) 0);
      } else {
        count = stored.read(buffer, offset, (int) Math.min(length, extent.end() - position));
      }
      position += count;
      return count;
    }
  }
}
