package dev.varve.format.tar;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.format.compress.DamagedArchiveException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.apache.commons.compress.archivers.tar.TarUtils;
import org.apache.commons.compress.archivers.zip.ZipEncoding;
import org.apache.commons.compress.archivers.zip.ZipEncodingHelper;

/**
 * Translates between entries and tar headers. Commons Compress lays out the blocks, in Latin-1 so
 * that every byte of a name passes through it unchanged.
 */
public final class TarHeaders {
  public static final int BLOCK = 512;

  /** The two blocks of zeros that end an archive. */
  public static final int TRAILER = 2 * BLOCK;

  private static final int UID_OFFSET = TarConstants.NAMELEN + TarConstants.MODELEN;
  private static final int GID_OFFSET = UID_OFFSET + TarConstants.UIDLEN;
  private static final ZipEncoding LATIN1 = ZipEncodingHelper.getZipEncoding(ISO_8859_1);

  private TarHeaders() {}

  /** The zeros that follow {@code size} bytes, up to a whole block. */
  static int padding(long size) {
    return (int) (-size & (BLOCK - 1));
  }

  /** How much of a tar an entry takes up, with its body. */
  public static long footprint(Entry entry) {
    int records = extensions(entry, path(entry)).length;
    long extended = records == 0 ? 0 : BLOCK + records + padding(records);
    return extended + BLOCK + entry.size() + padding(entry.size());
  }

  /** Writes a ustar header, after a PAX header for whatever does not fit in it. */
  public static void write(Entry entry, OutputStream out) throws IOException {
    String path = path(entry);
    byte[] records = extensions(entry, path);
    if (records.length > 0) {
      TarArchiveEntry extended =
          header("PaxHeader", TarConstants.LF_PAX_EXTENDED_HEADER_LC, 0644, 0);
      extended.setSize(records.length);
      out.write(block(extended));
      out.write(Arrays.copyOf(records, records.length + padding(records.length)));
    }
    long mtime = fits(entry.mtime(), TarConstants.MAXSIZE) ? entry.mtime() : 0;
    TarArchiveEntry header = header(clip(path), flag(entry.type()), entry.mode(), mtime);
    header.setUserId(entry.uid());
    header.setGroupId(entry.gid());
    header.setSize(entry.size());
    header.setLinkName(clip(entry.link().latin1()));
    header.setDevMajor(entry.deviceMajor());
    header.setDevMinor(entry.deviceMinor());
    out.write(block(header));
  }

  private static String path(Entry entry) {
    Name name = Whiteouts.encode(entry);
    String path = name.isRoot() ? "." : name.latin1();
    return entry.type() == Entry.Type.DIRECTORY ? path + "/" : path;
  }

  private static byte[] extensions(Entry entry, String path) {
    PaxRecords records = new PaxRecords();
    if (path.length() > TarConstants.NAMELEN) {
      records.put("path", path);
    }
    if (entry.link().latin1().length() > TarConstants.NAMELEN) {
      records.put("linkpath", entry.link().latin1());
    }
    extend(records, "size", entry.size(), TarConstants.MAXSIZE);
    extend(records, "uid", entry.uid(), TarConstants.MAXID);
    extend(records, "gid", entry.gid(), TarConstants.MAXID);
    extend(records, "mtime", entry.mtime(), TarConstants.MAXSIZE);
    entry.xattrs().forEach(records::putXattr);
    return records.encode();
  }

  private static void extend(PaxRecords records, String key, long value, long max) {
    if (!fits(value, max)) {
      records.put(key, Long.toString(value));
    }
  }

  private static boolean fits(long value, long max) {
    return value >= 0 && value <= max;
  }

  private static String clip(String text) {
    return text.substring(0, Math.min(text.length(), TarConstants.NAMELEN));
  }

  private static TarArchiveEntry header(String name, byte flag, int mode, long mtime) {
    TarArchiveEntry header = new TarArchiveEntry(name, flag);
    header.setMode(mode);
    header.setNames("", "");
    header.setModTime(FileTime.from(mtime, TimeUnit.SECONDS));
    return header;
  }

  private static byte[] block(TarArchiveEntry header) throws IOException {
    byte[] block = new byte[BLOCK];
    header.writeEntryHeader(block, LATIN1, /* starMode= */ false);
    return block;
  }

  private static byte flag(Entry.Type type) {
    return switch (type) {
      case FILE, WHITEOUT, OPAQUE -> TarConstants.LF_NORMAL;
      case DIRECTORY -> TarConstants.LF_DIR;
      case SYMLINK -> TarConstants.LF_SYMLINK;
      case HARDLINK -> TarConstants.LF_LINK;
      case CHARACTER -> TarConstants.LF_CHR;
      case BLOCK -> TarConstants.LF_BLK;
      case FIFO -> TarConstants.LF_FIFO;
    };
  }

  /** Reads one header block. */
  static TarArchiveEntry parse(byte[] block) throws DamagedArchiveException {
    try {
      if (TarUtils.verifyCheckSum(block)) {
        TarArchiveEntry header = new TarArchiveEntry(block, LATIN1);
        // Commons Compress 1.28 narrows these to an int, which makes 4000000000 negative.
        header.setUserId(TarUtils.parseOctalOrBinary(block, UID_OFFSET, TarConstants.UIDLEN));
        header.setGroupId(TarUtils.parseOctalOrBinary(block, GID_OFFSET, TarConstants.GIDLEN));
        return header;
      }
    } catch (IOException | IllegalArgumentException e) {
      throw new DamagedArchiveException("expected a tar header, but a field is no number", e);
    }
    throw new DamagedArchiveException("expected a tar header, but its checksum is wrong");
  }

  /** The entry that a header and its records describe. A sparse file has its stored size. */
  static Entry entry(TarArchiveEntry header, PaxRecords records) throws DamagedArchiveException {
    String path =
        records.get("GNU.sparse.name").or(() -> records.get("path")).orElse(header.getName());
    Name name = Name.ofLatin1(path);
    Entry.Type type = type(header.getLinkFlag(), path);
    String target = records.get("linkpath").orElse(header.getLinkName());
    String link =
        switch (type) {
          case SYMLINK -> target;
          case HARDLINK -> Name.ofLatin1(target).latin1();
          default -> "";
        };
    boolean device = type == Entry.Type.CHARACTER || type == Entry.Type.BLOCK;
    return new Entry(
        name,
        type,
        header.getMode(),
        checked("owner", records.number("uid", header.getLongUserId()), 0xffffffffL),
        checked("group", records.number("gid", header.getLongGroupId()), 0xffffffffL),
        // Some writers give links and folders a size, but none gives them a body.
        type == Entry.Type.FILE
            ? checked("size", records.number("size", header.getSize()), 1L << 60)
            : 0,
        Bytes.ofLatin1(link),
        device ? (int) checked("device", header.getDevMajor(), TarConstants.MAXID) : 0,
        device ? (int) checked("device", header.getDevMinor(), TarConstants.MAXID) : 0,
        records.xattrs(),
        mtime(header, records));
  }

  private static Entry.Type type(byte flag, String path) throws DamagedArchiveException {
    return switch (flag) {
      // Before POSIX, a trailing slash was the only sign of a folder.
      case TarConstants.LF_OLDNORM, TarConstants.LF_NORMAL ->
          path.endsWith("/") ? Entry.Type.DIRECTORY : Entry.Type.FILE;
      case TarConstants.LF_CONTIG, TarConstants.LF_GNUTYPE_SPARSE -> Entry.Type.FILE;
      case TarConstants.LF_DIR -> Entry.Type.DIRECTORY;
      case TarConstants.LF_SYMLINK -> Entry.Type.SYMLINK;
      case TarConstants.LF_LINK -> Entry.Type.HARDLINK;
      case TarConstants.LF_CHR -> Entry.Type.CHARACTER;
      case TarConstants.LF_BLK -> Entry.Type.BLOCK;
      case TarConstants.LF_FIFO -> Entry.Type.FIFO;
      default ->
          throw new DamagedArchiveException(
              "'%s' has the unknown type '%s'"
                  .formatted(Bytes.ofLatin1(path), Bytes.of(new byte[] {flag})));
    };
  }

  private static long checked(String field, long value, long max) throws DamagedArchiveException {
    if (!fits(value, max)) {
      throw new DamagedArchiveException("the " + field + " " + value + " is out of range");
    }
    return value;
  }

  private static long mtime(TarArchiveEntry header, PaxRecords records)
      throws DamagedArchiveException {
    Optional<String> exact = records.get("mtime");
    if (exact.isEmpty()) {
      return header.getLastModifiedTime().to(TimeUnit.SECONDS);
    }
    String text = exact.get();
    boolean negative = text.startsWith("-");
    int point = text.indexOf('.');
    String whole = text.substring(negative ? 1 : 0, point < 0 ? text.length() : point);
    long seconds = PaxRecords.number(whole, "the PAX record mtime");
    return negative ? -seconds : seconds;
  }
}
