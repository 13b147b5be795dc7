package dev.varve;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.UUID;

/** Writes files so that a failure names the file. Java reports a full disk with no path. */
public final class OutputFiles {
  private static final int BUFFER_SIZE = 128 << 10;

  private OutputFiles() {}

  /** Writes a file in place. What {@code content} itself throws passes unchanged. */
  public static void write(Path file, Content content, OpenOption... options) throws IOException {
    fill(Files.newOutputStream(file, options), file, content);
  }

  /** Replaces a file atomically, from a temporary one beside it. The umask decides its mode. */
  public static void replace(Path file, Content content) throws IOException {
    replace(file, beside(file), content);
  }

  /** Replaces a file atomically, and gives it a mode such as {@code rw-r--r--}. */
  public static void replace(Path file, String mode, Content content) throws IOException {
    Path aside = beside(file);
    replace(
        file,
        aside,
        out -> {
          Files.setPosixFilePermissions(aside, PosixFilePermissions.fromString(mode));
          content.writeTo(out);
        });
  }

  /** Writes {@code aside} and renames it, so that {@code file} changes whole or not at all. */
  public static void replace(Path file, Path aside, Content content) throws IOException {
    try {
      fill(Files.newOutputStream(aside), file, content);
      Files.move(aside, file, ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(aside);
    }
  }

  /** The failure of a write to {@code path}, with that path in it. */
  public static IOException failure(Path path, IOException cause) {
    return cause instanceof FileSystemException || cause.getMessage() == null
        ? cause
        : new IOException("cannot write " + path + ": " + cause.getMessage(), cause);
  }

  /** A stream to {@code path}, whose failures name it. */
  public static OutputStream naming(Path path, OutputStream out) {
    return new Named(out, path);
  }

  // Not createTempFile, whose files only their owner can read.
  private static Path beside(Path file) {
    return file.resolveSibling(".varve-" + UUID.randomUUID());
  }

  private static void fill(OutputStream raw, Path file, Content content) throws IOException {
    try (OutputStream named = new Named(raw, file)) {
      OutputStream out = new BufferedOutputStream(named, BUFFER_SIZE);
      content.writeTo(out);
      out.flush();
    }
  }

  private static final class Named extends BulkOutputStream {
    private final OutputStream out;
    private final Path file;

    Named(OutputStream out, Path file) {
      this.out = out;
      this.file = file;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      try {
        out.write(bytes, offset, length);
      } catch (IOException e) {
        throw failure(file, e);
      }
    }

    /** NFS may report a full disk only now. */
    @Override
    public void close() throws IOException {
      try {
        out.close();
      } catch (IOException e) {
        throw failure(file, e);
      }
    }
  }
}
