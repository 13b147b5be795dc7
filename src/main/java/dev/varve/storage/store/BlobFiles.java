package dev.varve.storage.store;

import dev.varve.BulkInputStream;
import dev.varve.Varve;
import dev.varve.format.oci.BlobSink;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.DigestMismatchException;
import dev.varve.format.oci.VerifyingInputStream;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The store's content-addressed blobs: files named by their digests.
 *
 * <p>A blob's modification time is a seal: it is fixed when the bytes are known to be right, and
 * any later write breaks it. Its access time marks its last use, and is set by hand since many
 * disks are mounted not to record it.
 */
record BlobFiles(StoreFolder folder, StoreSession session) {
  private static final FileTime SEAL = FileTime.from(Varve.EPOCH);
  private static final int BUFFER_SIZE = 128 << 10;
  private static final int READ_BUFFER_SIZE = 64 << 10;

  Path path(Digest digest) {
    return folder.blobs().resolve(digest.hex());
  }

  /** The size of a blob that is present. It is hashed only if it looks different than it should. */
  OptionalLong check(Digest digest, OptionalLong expectedSize) throws IOException {
    try {
      BasicFileAttributes file = Files.readAttributes(path(digest), BasicFileAttributes.class);
      if (file.lastModifiedTime().equals(SEAL) && file.size() == expectedSize.orElse(file.size())) {
        markUsed(path(digest), null);
      } else {
        verify(digest);
      }
      return OptionalLong.of(file.size());
    } catch (NoSuchFileException | DigestMismatchException absent) {
      return OptionalLong.empty();
    }
  }

  void verify(Digest digest) throws IOException {
    try (InputStream in = open(digest)) {
      in.transferTo(OutputStream.nullOutputStream());
    }
    markUsed(path(digest), SEAL);
  }

  InputStream open(Digest digest) throws IOException {
    Path file = path(digest);
    InputStream raw;
    try {
      raw = Files.newInputStream(file);
    } catch (NoSuchFileException e) {
      throw new NoSuchFileException(file.toString(), null, "the store lacks this blob");
    }
    markUsed(file, null);
    return new BlobStream(raw, file, digest);
  }

  Upload begin() throws IOException {
    return new Upload(session.draft());
  }

  private static void markUsed(Path file, @Nullable FileTime modified) {
    try {
      Files.getFileAttributeView(file, BasicFileAttributeView.class)
          .setTimes(modified, FileTime.from(Instant.now()), null);
    } catch (IOException notOurs) {
      // Only a file's owner may set its times. The blob is as good without the mark.
    }
  }

  /** A blob on its way in. */
  final class Upload extends BlobSink.Upload {
    private final PendingFile draft;
    private final MessageDigest hasher = Digest.hasher();
    private final OutputStream out;
    private long size;

    private Upload(PendingFile draft) {
      this.draft = draft;
      this.out = new BufferedOutputStream(new DigestOutputStream(draft, hasher), BUFFER_SIZE);
    }

    @Override
    public void write(int b) throws IOException {
      out.write(b);
      size++;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      out.write(bytes, offset, length);
      size += length;
    }

    @Override
    public Descriptor commit(String mediaType) throws IOException {
      out.flush();
      Digest digest = Digest.finish(hasher);
      markUsed(draft.file(), SEAL);
      // A twin that is already there has the same bytes or is damaged: replacing it is right.
      draft.publish(path(digest));
      return Descriptor.of(mediaType, digest, size);
    }

    @Override
    public void close() throws IOException {
      draft.close();
    }
  }

  /** Reads a stored blob, and deletes it if its end shows it to be damaged. */
  private static final class BlobStream extends BulkInputStream {
    private final InputStream in;
    private final Path file;

    BlobStream(InputStream raw, Path file, Digest digest) {
      this.in =
          new VerifyingInputStream(
              new BufferedInputStream(raw, READ_BUFFER_SIZE), digest, "the stored blob " + file);
      this.file = file;
    }

    @Override
    protected int readSome(byte[] buffer, int offset, int length) throws IOException {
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
}
