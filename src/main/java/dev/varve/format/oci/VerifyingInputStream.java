package dev.varve.format.oci;

import dev.varve.BulkInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/** A stream that cannot reach its end unless its bytes had the expected digest. */
public final class VerifyingInputStream extends BulkInputStream {
  private final InputStream in;
  private final Digest expected;
  private final long limit;
  private final String what;
  private final MessageDigest hasher = Digest.hasher();
  private long position;
  private @Nullable Digest found;

  /** Wraps bytes of unknown size; {@code what} names them in the error. */
  public VerifyingInputStream(InputStream in, Digest expected, String what) {
    this(in, expected, Long.MAX_VALUE, what);
  }

  /** Also fails as soon as there is more than the descriptor's size, and passes none of that on. */
  public VerifyingInputStream(InputStream in, Descriptor expected, String what) {
    this(in, expected.digest(), expected.size(), what);
  }

  private VerifyingInputStream(InputStream in, Digest expected, long limit, String what) {
    this.in = in;
    this.expected = expected;
    this.limit = limit;
    this.what = what;
  }

  @Override
  protected int readSome(byte[] buffer, int offset, int length) throws IOException {
    int count = position > limit ? -1 : in.read(buffer, offset, length);
    if (count >= 0) {
      hasher.update(buffer, offset, count);
      position += count;
      if (position <= limit) {
        return count;
      }
    }
    if (found == null) {
      found = Digest.finish(hasher);
    }
    if (position > limit) {
      throw new DigestMismatchException(
          what + " is longer than its stated size of " + limit + " bytes; what was read",
          expected,
          found);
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
