package dev.varve.format.tar;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveOutputStream;
import org.apache.commons.compress.archivers.zip.ZipFile;

/** Writes a zip file from the members of another, as they are or with other contents. */
public final class ZipCopy implements Closeable {
  private final ZipFile source;
  private final ZipArchiveOutputStream out;
  private final Map<Name, ZipArchiveEntry> members = new HashMap<>();

  public ZipCopy(Path from, Path to) throws IOException {
    source = Zip.open(from);
    out = new ZipArchiveOutputStream(to);
    source
        .getEntries()
        .asIterator()
        .forEachRemaining(member -> members.put(Zip.name(member), member));
  }

  /** Copies a member without compressing it again. */
  public void keep(Name name) throws IOException {
    ZipArchiveEntry member = requireNonNull(members.get(name));
    out.addRawArchiveEntry(member, source.getRawInputStream(member));
  }

  /** Writes a file with the time and mode of the member {@code model}. */
  public void write(Name name, Name model, long size, InputStream body) throws IOException {
    ZipArchiveEntry old = requireNonNull(members.get(model));
    ZipArchiveEntry member = new ZipArchiveEntry(name.text());
    member.setTime(old.getTime());
    member.setUnixMode(old.getUnixMode() == 0 ? 0100644 : old.getUnixMode());
    member.setSize(size);
    out.putArchiveEntry(member);
    body.transferTo(out);
    out.closeArchiveEntry();
  }

  @Override
  public void close() throws IOException {
    try (source) {
      out.close();
    }
  }
}
