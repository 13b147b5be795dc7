package dev.varve.format.tar;

import dev.varve.BulkInputStream;
import dev.varve.VarveException;
import dev.varve.format.compress.DamagedArchiveException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Objects;
import java.util.zip.CRC32;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveInputStream;
import org.apache.commons.compress.archivers.zip.ZipFile;

/** Reads zip files through their central directory, which alone holds modes and link flags. */
final class Zip {
  private static final int MAX_LINK_TARGET = 4096;

  private Zip() {}

  static boolean isZip(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] start = in.readNBytes(4);
      return ZipArchiveInputStream.matches(start, start.length);
    }
  }

  static void read(Path file, EntrySink sink) throws IOException {
    try (ZipFile zip = open(file)) {
      for (ZipArchiveEntry member : Collections.list(zip.getEntriesInPhysicalOrder())) {
        Name name = name(member);
        if (name.isRoot()) {
          continue;
        }
        if (!zip.canReadEntryData(member)) {
          throw new VarveException(
              "the zip file's " + name + " is encrypted, or compressed in an unknown way");
        }
        try (InputStream body = new Checked(zip.getInputStream(member), member, name)) {
          add(member, name, body, sink);
        }
      }
    }
  }

  /** Commons Compress knows the code pages and backslashes of archives made on Windows. */
  static Name name(ZipArchiveEntry member) {
    return member.getPlatform() == ZipArchiveEntry.PLATFORM_UNIX
        ? Name.of(member.getRawName())
        : Name.of(member.getName());
  }

  static ZipFile open(Path file) throws DamagedArchiveException {
    try {
      return ZipFile.builder().setPath(file).get();
    } catch (IOException e) {
      Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
      throw new DamagedArchiveException("the zip file is damaged: " + cause.getMessage(), e);
    }
  }

  private static void add(ZipArchiveEntry member, Name name, InputStream body, EntrySink sink)
      throws IOException {
    int mode = member.getUnixMode() & 07777;
    if (member.isUnixSymlink()) {
      if (member.getSize() > MAX_LINK_TARGET) {
        throw new DamagedArchiveException("the zip file's link " + name + " has too long a target");
      }
      sink.add(Entry.symlink(name, body.readAllBytes()));
    } else if (member.isDirectory()) {
      sink.add(Entry.directory(name, mode == 0 ? 0755 : mode));
    } else {
      sink.add(Entry.file(name, mode == 0 ? 0644 : mode, member.getSize()), body);
    }
  }

  /** Checks a member's length and checksum, which {@link ZipFile} does not. */
  private static final class Checked extends BulkInputStream {
    private final InputStream in;
    private final ZipArchiveEntry member;
    private final Name name;
    private final CRC32 crc = new CRC32();
    private long total;

    Checked(InputStream in, ZipArchiveEntry member, Name name) {
      this.in = in;
      this.member = member;
      this.name = name;
    }

    @Override
    protected int readSome(byte[] buffer, int offset, int length) throws IOException {
      int count = in.read(buffer, offset, length);
      if (count > 0) {
        crc.update(buffer, offset, count);
        total += count;
      }
      boolean complete = count < 0 || total >= member.getSize();
      if (complete && (total != member.getSize() || crc.getValue() != member.getCrc())) {
        throw new DamagedArchiveException(
            "the zip file is damaged: " + name + " has the wrong length or checksum");
      }
      return count;
    }

    @Override
    public void close() throws IOException {
      in.close();
    }
  }
}
