package dev.varve.format.tar;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.format.compress.Codec;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.InflaterInputStream;
import org.apache.commons.compress.archivers.ArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.zip.ZipArchiveInputStream;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.input.CloseShieldInputStream;

/** Opens what may be a zip, a tar or a compressed file, for those who only look through it. */
public final class Packed {
  private static final int TAR_HEADER = 512;
  private static final Pattern COMPRESSED =
      Pattern.compile("\037\213\010|\\(\265/\375|\3757zXZ|BZh[1-9]1AY");

  /** As git's loose objects are. */
  private static final Pattern ZLIB = Pattern.compile("x[\001\234\332]");

  private static final Pattern PAYLOAD =
      Pattern.compile(COMPRESSED + "|" + ZLIB + "|PK\003\004|ustar");
  private static final int TAR_MAGIC_AT = 257;
  private static final int LONGEST_SCRIPT = 128 << 10;

  private Packed() {}

  /**
   * Whether a stream is one, perhaps after some text, as a self-extracting script is. It stays
   * where it is.
   */
  public static boolean is(BufferedInputStream in) throws IOException {
    return offset(in) >= 0;
  }

  /** Negative if it is none. */
  private static int offset(BufferedInputStream in) throws IOException {
    byte[] start = peek(in, TAR_HEADER);
    if (isZip(start) || isTar(start) || begins(start, COMPRESSED) || begins(start, ZLIB)) {
      return 0;
    }
    String text = new String(peek(in, LONGEST_SCRIPT), ISO_8859_1) + '\0';
    Matcher magic =
        PAYLOAD.matcher(text).region(0, Math.min(text.length(), text.indexOf('\0') + TAR_HEADER));
    int offset =
        magic.find() ? magic.start() - (magic.group().equals("ustar") ? TAR_MAGIC_AT : 0) : -1;
    return offset <= text.indexOf('\0') ? offset : -1;
  }

  /**
   * Hands over each member of an archive, or the content of a compressed file. The stream stays
   * open.
   */
  public static void forEachInside(BufferedInputStream packed, IOConsumer<InputStream> reader)
      throws IOException {
    packed.skipNBytes(offset(packed));
    byte[] start = peek(packed, TAR_HEADER);
    InputStream in = CloseShieldInputStream.wrap(packed);
    if (!isZip(start) && !isTar(start)) {
      try (InputStream plain =
          begins(start, ZLIB) ? new InflaterInputStream(in) : Codec.decompress(in)) {
        reader.accept(plain);
      }
      return;
    }
    try (ArchiveInputStream<?> members =
        isZip(start)
            ? new ZipArchiveInputStream(in, "UTF-8", true, true)
            : new TarArchiveInputStream(in)) {
      while (members.getNextEntry() != null) {
        reader.accept(members);
      }
    }
  }

  private static byte[] peek(BufferedInputStream in, int count) throws IOException {
    in.mark(count);
    byte[] start = in.readNBytes(count);
    in.reset();
    return start;
  }

  private static boolean begins(byte[] start, Pattern magic) {
    return magic.matcher(new String(start, ISO_8859_1)).lookingAt();
  }

  private static boolean isZip(byte[] start) {
    return ZipArchiveInputStream.matches(start, start.length);
  }

  private static boolean isTar(byte[] start) {
    return TarArchiveInputStream.matches(start, start.length);
  }
}
