package dev.varve.input.packages;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Strings;
import dev.varve.format.compress.QuickStreams;
import dev.varve.recipe.Pin;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.util.Optional;
import org.apache.commons.io.IOUtils;

/**
 * Where a deb or an rpm holds its files as an xz stream, which reaches to its end.
 *
 * @param start the offset of that stream
 */
record Payload(Pin.Kind kind, long start) {
  private static final String XZ = "\u00fd7zXZ\0";
  private static final int AR_MAGIC = 8;
  private static final int AR_HEADER = 60;
  private static final int AR_NAME = 16;
  private static final int AR_SIZE_AT = 48;
  private static final int AR_SIZE = 10;
  private static final int RPM_LEAD = 96;

  /** Nothing for a package with another codec, or with anything unusual about it. */
  static Optional<Payload> find(Pin.Kind kind, FileChannel file) throws IOException {
    long start = kind == Pin.Kind.DEB ? ofDeb(file) : ofRpm(file);
    return start > 0 && text(file, start, XZ.length()).equals(XZ)
        ? Optional.of(new Payload(kind, start))
        : Optional.empty();
  }

  /** The third member must be the last, since a fourth would be a signature: see deb(5). */
  private static long ofDeb(FileChannel file) throws IOException {
    long data = nextMember(file, nextMember(file, AR_MAGIC));
    return text(file, data, AR_NAME).matches("data\\.tar\\.xz/? *")
            && nextMember(file, data) == file.size()
        ? data + AR_HEADER
        : 0;
  }

  private static long nextMember(FileChannel file, long member) throws IOException {
    String field = text(file, member + AR_SIZE_AT, AR_SIZE).strip();
    if (!field.matches("\\d+")) {
      throw new IOException("expected the size of a deb's member");
    }
    long size = Long.parseLong(field);
    return member + AR_HEADER + size + size % 2;
  }

  /** It follows the signature, which is padded to eight bytes, and the header. */
  private static long ofRpm(FileChannel file) throws IOException {
    return nextSection(file, (nextSection(file, RPM_LEAD) + 7) / 8 * 8);
  }

  private static long nextSection(FileChannel file, long section) throws IOException {
    ByteBuffer counts = read(file, section + 8, 8);
    return section
        + 16
        + 16 * Integer.toUnsignedLong(counts.getInt(0))
        + Integer.toUnsignedLong(counts.getInt(4));
  }

  /**
   * An rpm's header names its codec and goes into the database, so it must stay xz. A deb names its
   * codec only in the member.
   */
  OutputStream encoder(OutputStream out, int workers) throws IOException {
    return kind == Pin.Kind.DEB ? QuickStreams.zstd(out, workers) : QuickStreams.storedXz(out);
  }

  /** Completes a copy that has the package's bytes up to {@link #start}, and the encoder's then. */
  void finish(FileChannel copy) throws IOException {
    if (kind == Pin.Kind.DEB) {
      long size = copy.size() - start;
      if (Long.toString(size).length() > AR_SIZE) {
        throw new IOException("a deb's member cannot hold " + size + " bytes");
      }
      write(copy, start - AR_HEADER, Strings.padEnd("data.tar.zst", AR_NAME, ' '));
      write(
          copy, start - AR_HEADER + AR_SIZE_AT, Strings.padEnd(Long.toString(size), AR_SIZE, ' '));
      write(copy, start + size, "\n".repeat((int) (size % 2)));
    }
  }

  private static String text(FileChannel file, long at, int length) throws IOException {
    return new String(read(file, at, length).array(), ISO_8859_1);
  }

  private static ByteBuffer read(FileChannel file, long at, int length) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(length);
    IOUtils.readFully(file.position(at), bytes);
    return bytes;
  }

  private static void write(FileChannel file, long at, String text) throws IOException {
    Channels.newOutputStream(file.position(at)).write(text.getBytes(ISO_8859_1));
  }
}
