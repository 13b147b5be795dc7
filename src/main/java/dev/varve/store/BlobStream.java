package dev.varve.store;

import dev.varve.oci.Digest;
import dev.varve.oci.DigestMismatchException;
import dev.varve.oci.VerifyingInputStream;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads a stored blob, and deletes it if its end shows it to be damaged. */
final class BlobStream extends InputStream {
  private static final int BUFFER_SIZE = 64 << 10;

  private final InputStream in;
  private final Path file;

  BlobStream(InputStream raw, Path file, Digest digest) {
    this.in =
        new VerifyingInputStream(
            new BufferedInputStream(raw, BUFFER_SIZE), digest, "the stored blob " + file);
    this.file = file;
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return readNBytes(one, 0, 1) == 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public int read(byte[] buffer, int offset, int length) throws IOException {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("interrupted while reading " + file);
    }
    try {
      return in.read(buffer, offset, length);
    } catch (DigestMismatchException damaged) {
      Files.deleteIfExists(file);
      throw damaged;
    }
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
