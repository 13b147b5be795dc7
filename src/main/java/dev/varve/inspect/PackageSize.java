package dev.varve.inspect;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.io.ByteStreams;
import dev.varve.format.compress.Codec;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.TarReader;
import dev.varve.inspect.database.RpmHeader;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** How big a deb, an rpm or a wheel says that it is once installed. Only its header is read. */
public final class PackageSize {
  private static final Pattern INSTALLED_KIB =
      Pattern.compile("(?im)^Installed-Size: *(\\d{1,12})");
  private static final int AR_HEADER = 60;
  private static final int RPM_LEAD = 96;

  private PackageSize() {}

  /** In bytes; 0 if the file does not say, is damaged or is of another kind. */
  public static long installed(Path file) {
    try (DataInputStream in =
        new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
      String magic = new String(in.readNBytes(8), ISO_8859_1);
      if (magic.equals("!<arch>\n")) {
        return ofDeb(in);
      }
      if (magic.startsWith("\u00ed\u00ab\u00ee\u00db")) {
        in.skipNBytes(RPM_LEAD - magic.length());
        return ofRpm(in);
      }
      return magic.startsWith("PK") ? ofWheel(file) : 0;
    } catch (IOException | RuntimeException damaged) {
      return 0; // Only an estimate is lost, and the installer will say what is wrong.
    }
  }

  /** The control archive is the second member, after the format's version: see deb(5). */
  private static long ofDeb(InputStream in) throws IOException {
    in.skipNBytes(padded(memberSize(in), 2));
    AtomicLong bytes = new AtomicLong();
    try (InputStream tar = Codec.decompress(ByteStreams.limit(in, memberSize(in)))) {
      EntrySink control =
          (entry, body) -> {
            if (entry.name().fileName().equals("control")) {
              Matcher field =
                  INSTALLED_KIB.matcher(new String(body.readNBytes(1 << 20), ISO_8859_1));
              bytes.set(field.find() ? Long.parseLong(field.group(1)) << 10 : 0);
            }
          };
      TarReader.readPlain(tar, control);
    }
    return bytes.get();
  }

  private static long memberSize(InputStream in) throws IOException {
    return Long.parseLong(new String(in.readNBytes(AR_HEADER), 48, 10, ISO_8859_1).strip());
  }

  /** The header follows the signature, which has the same form. */
  private static long ofRpm(DataInputStream in) throws IOException {
    int signature = section(in).capacity();
    in.skipNBytes(padded(signature, 8) - signature);
    return new RpmHeader(section(in)).installedSize();
  }

  private static ByteBuffer section(DataInputStream in) throws IOException {
    in.skipNBytes(8);
    int tags = in.readInt();
    int data = in.readInt();
    byte[] rest = in.readNBytes((int) Math.min(RpmHeader.MAX_SIZE, 16L * tags + data));
    return ByteBuffer.allocate(8 + rest.length).putInt(tags).putInt(data).put(rest);
  }

  private static long ofWheel(Path file) throws IOException {
    try (ZipFile zip = new ZipFile(file.toFile())) {
      return zip.stream().mapToLong(ZipEntry::getSize).sum();
    }
  }

  private static long padded(long size, int unit) {
    return (size + unit - 1) / unit * unit;
  }
}
