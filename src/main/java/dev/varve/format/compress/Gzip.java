package dev.varve.format.compress;

import com.fulcrumgenomics.jlibdeflate.LibdeflateCompressor;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.util.zip.GZIPOutputStream;

/** Makes gzip members with libdeflate, which is four times as fast as the JDK, where it loads. */
final class Gzip {
  private static final boolean NATIVE = loads();

  private Gzip() {}

  private static boolean loads() {
    try {
      new LibdeflateCompressor(1).close();
      return true;
    } catch (LinkageError e) {
      // There is no build for musl, and a temporary folder may be mounted noexec.
      return false;
    }
  }

  static boolean isNative() {
    return NATIVE;
  }

  static void compress(ByteBuffer block, ByteBuffer out, int level) throws IOException {
    if (!NATIVE) {
      compressWithJdk(block, out);
      return;
    }
    try (LibdeflateCompressor libdeflate = new LibdeflateCompressor(level)) {
      if (libdeflate.gzipCompress(block, out) <= 0) {
        throw new IllegalStateException("a gzip member outgrew its bound");
      }
    }
  }

  static void compressWithJdk(ByteBuffer block, ByteBuffer out) throws IOException {
    ByteArrayOutputStream member = new ByteArrayOutputStream();
    try (OutputStream gzip = new GZIPOutputStream(member)) {
      Channels.newChannel(gzip).write(block);
    }
    out.put(member.toByteArray());
  }
}
