package dev.varve.format.tar;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.BulkInputStream;
import dev.varve.format.compress.DamagedArchiveException;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Optional;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.jspecify.annotations.Nullable;

/** Steps through a tar on demand, so that several can be read side by side. */
public final class TarCursor implements Entries {
  /** What the archive is, which decides how it is read. */
  public enum Kind {
    PLAIN,
    LAYER,
    /** A layer whose digest proves it whole. Some tools leave out the end-of-archive marker. */
    VERIFIED_LAYER
  }

  /** The most that a long name or a PAX header may take. Docker's reader has the same limit. */
  private static final int MAX_METADATA = 1 << 20;

  private static final int BUFFER_SIZE = 64 << 10;
  private static final byte[] ZEROS = new byte[TarHeaders.BLOCK];

  private final InputStream in;
  private final Kind kind;
  private final byte[] block = new byte[TarHeaders.BLOCK];
  private final byte[] discarded = new byte[BUFFER_SIZE];
  private long position;
  private long bodyEnd;
  private InputStream body = InputStream.nullInputStream();
  private Name lastName = Name.ROOT;

  public TarCursor(InputStream in, Kind kind) {
    this.in = new BufferedInputStream(in, BUFFER_SIZE);
    this.kind = kind;
  }

  @Override
  public void into(EntrySink sink) throws IOException {
    for (Entry entry = next(); entry != null; entry = next()) {
      sink.add(entry, body);
    }
  }

  /** The body of the entry that {@link #next} last gave. */
  public InputStream body() {
    return body;
  }

  /** The next entry, or null once the stream has been read to its end. */
  public @Nullable Entry next() throws IOException {
    try {
      for (Entry member = nextMember(); member != null; member = nextMember()) {
        lastName = member.name();
        Optional<Entry> entry = kind == Kind.PLAIN ? Optional.of(member) : Whiteouts.decode(member);
        if (entry.isPresent() && !member.name().isRoot()) {
          if (entry.get().type().isMarker()) {
            body = InputStream.nullInputStream();
          }
          return entry.get();
        }
      }
    } catch (DamagedArchiveException e) {
      String place = lastName.isRoot() ? "" : ", after the header of " + lastName;
      // A wrong digest or a failed command shows only at the stream's end, and is the real cause.
      drain();
      throw new DamagedArchiveException(
          "the tar archive is damaged at byte " + position + place + ": " + e.getMessage(), e);
    }
    drain();
    return null;
  }

  private @Nullable Entry nextMember() throws IOException {
    PaxRecords records = new PaxRecords();
    String longName = "";
    String longLink = "";
    boolean announced = false;
    for (TarArchiveEntry header = nextHeader(); header != null; header = nextHeader()) {
      switch (header.getLinkFlag()) {
        case TarConstants.LF_PAX_EXTENDED_HEADER_LC, TarConstants.LF_PAX_EXTENDED_HEADER_UC ->
            records = PaxRecords.parse(metadata(header));
        case TarConstants.LF_GNUTYPE_LONGNAME -> longName = beforeZero(metadata(header));
        case TarConstants.LF_GNUTYPE_LONGLINK -> longLink = beforeZero(metadata(header));
        // Global records and volume labels are comments in practice, such as git's commit id.
        case TarConstants.LF_PAX_GLOBAL_EXTENDED_HEADER, 'V' -> {
          metadata(header);
          continue;
        }
        default -> {
          if (!longName.isEmpty()) {
            records.put("path", longName);
          }
          if (!longLink.isEmpty()) {
            records.put("linkpath", longLink);
          }
          return open(header, records);
        }
      }
      announced = true;
    }
    if (announced) {
      throw new DamagedArchiveException("an extended header has no entry after it");
    }
    return null;
  }

  private Entry open(TarArchiveEntry header, PaxRecords records) throws IOException {
    Entry entry = TarHeaders.entry(header, records);
    SparseMap sparse = new SparseMap(header, records);
    boolean isSparse = entry.type() == Entry.Type.FILE && sparse.isPresent();
    if (isSparse) {
      sparse.readHeaderBlocks(this::requireBlock);
    }
    bodyEnd = position + entry.size();
    body = new Body(entry.name());
    if (!isSparse) {
      return entry;
    }
    body = sparse.expand(body, entry.size());
    return Entry.file(entry.name(), entry.mode(), sparse.size())
        .withOwner(entry.uid(), entry.gid())
        .withXattrs(entry.xattrs())
        .withMtime(entry.mtime());
  }

  private @Nullable TarArchiveEntry nextHeader() throws IOException {
    if (!skipTo(bodyEnd)) {
      throw new DamagedArchiveException("it ends inside a file");
    }
    if (!skipTo(position + TarHeaders.padding(position)) || !readBlock()) {
      if (kind == Kind.VERIFIED_LAYER) {
        return null;
      }
      throw new DamagedArchiveException("it ends without an end-of-archive marker");
    }
    if (!isZeroBlock()) {
      return TarHeaders.parse(block);
    }
    if (readBlock() && !isZeroBlock()) {
      throw new DamagedArchiveException("a block of zeros stands where a header should");
    }
    return null;
  }

  private String metadata(TarArchiveEntry header) throws IOException {
    long size = header.getSize();
    if (size < 0 || size > MAX_METADATA) {
      throw new DamagedArchiveException(
          "an extended header claims " + size + " bytes, and the limit is " + MAX_METADATA);
    }
    byte[] bytes = in.readNBytes((int) size);
    position += bytes.length;
    if (bytes.length < size) {
      throw new DamagedArchiveException("it ends inside an extended header");
    }
    return new String(bytes, ISO_8859_1);
  }

  private static String beforeZero(String text) {
    int zero = text.indexOf('\0');
    return zero < 0 ? text : text.substring(0, zero);
  }

  private byte[] requireBlock() throws IOException {
    if (!readBlock()) {
      throw new DamagedArchiveException("it ends inside a header");
    }
    return block;
  }

  /** Reads a block; false if the stream ends just before it. */
  private boolean readBlock() throws IOException {
    int count = in.readNBytes(block, 0, block.length);
    position += count;
    if (count > 0 && count < block.length) {
      throw new DamagedArchiveException("it ends inside a header");
    }
    return count > 0;
  }

  private boolean isZeroBlock() {
    return Arrays.equals(block, ZEROS);
  }

  /** Reads rather than skips, since a file's stream skips past its end without a word. */
  private boolean skipTo(long end) throws IOException {
    while (position < end) {
      int count = in.read(discarded, 0, (int) Math.min(end - position, discarded.length));
      if (count < 0) {
        return false;
      }
      position += count;
    }
    return true;
  }

  private void drain() throws IOException {
    in.transferTo(OutputStream.nullOutputStream());
  }

  /** The stored bytes of one member. */
  private final class Body extends BulkInputStream {
    private final Name name;
    private final long end = bodyEnd;

    Body(Name name) {
      this.name = name;
    }

    @Override
    protected int readSome(byte[] buffer, int offset, int length) throws IOException {
      if (position >= end) {
        return -1;
      }
      int count = in.read(buffer, offset, (int) Math.min(length, end - position));
      if (count < 0) {
        throw new DamagedArchiveException(
            "the tar archive ends inside " + name + ", " + (end - position) + " bytes too soon");
      }
      position += count;
      return count;
    }
  }
}
