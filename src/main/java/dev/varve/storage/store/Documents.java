package dev.varve.storage.store;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Manifest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Arrays;
import java.util.Optional;

/**
 * Reads and writes the checksummed files that hold cache records and notes. Their names say nothing
 * of their bytes, so each begins with a line that holds the digest of the rest. The modification
 * time marks the last use.
 */
final class Documents {
  private static final int HEADER_SIZE = header(new byte[0]).length;

  private Documents() {}

  static void write(StoreSession session, Path file, byte[] body) throws IOException {
    try (PendingFile draft = session.draft()) {
      draft.write(header(body));
      draft.write(body);
      draft.publish(file);
    }
  }

  /** The body, unless the file is missing or damaged. */
  static Optional<byte[]> read(Path file) throws IOException {
    byte[] bytes;
    try {
      bytes = Files.readAllBytes(file);
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
    if (bytes.length < HEADER_SIZE) {
      return Optional.empty();
    }
    byte[] body = Arrays.copyOfRange(bytes, HEADER_SIZE, bytes.length);
    return Arrays.equals(header(body), Arrays.copyOf(bytes, HEADER_SIZE))
        ? Optional.of(body)
        : Optional.empty();
  }

  static Optional<Manifest> readManifest(Path file) throws IOException {
    return read(file).map(body -> Manifest.parse(body, "the record " + file));
  }

  static void markUsed(Path file) {
    try {
      Files.setLastModifiedTime(file, FileTime.from(Instant.now()));
    } catch (IOException absentOrNotOurs) {
      // The mark only orders garbage collection.
    }
  }

  private static byte[] header(byte[] body) {
    return (Digest.of(body) + "\n").getBytes(US_ASCII);
  }
}
