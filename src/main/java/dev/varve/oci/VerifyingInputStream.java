package dev.varve.oci;

import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/** A stream that cannot reach its end unless its bytes had the expected digest. */
public final class VerifyingInputStream extends InputStream {
  private final InputStream in;
  private final Digest expected;
  private final String what;
  private final MessageDigest hasher = Digest.hasher();
  private @Nullable Digest found;

  /** Wraps {@code in}; {@code what} names the bytes in the error. */
  public VerifyingInputStream(InputStream in, Digest expected, String what) {
    this.in = in;
    this.expected = expected;
    this.what = what;
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return readNBytes(one, 0, 1) == 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public int read(byte[] buffer, int offset, int length) throws IOException {
    int count = in.read(buffer, offset, length);
    if (count >= 0) {
      hasher.update(buffer, offset, count);
      return count;
    }
    if (found == null) {
      found = Digest.finish(hasher);
    }
    if (!found.equals(expected)) {
      throw new DigestMismatchException(what, expected, found);
    }
    return -1;
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
