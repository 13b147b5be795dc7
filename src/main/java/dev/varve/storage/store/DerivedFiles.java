package dev.varve.storage.store;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.varve.format.oci.Digest;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

/**
 * Large files that only save time, and can be made again from a blob. They are not synced, and are
 * checked at each use against a note, with checksums that cost a tenth of a hash.
 */
public record DerivedFiles(Store store) {
  /** Writes a new file, or says that there is none to be had. */
  public interface Maker {
    boolean write(Path file) throws IOException;
  }

  /** The file of that name, if it is there and whole. It must only be read. */
  public Optional<Path> find(String name) throws IOException {
    Path file = file(name);
    Optional<byte[]> noted = store.note(key(name).toString());
    try {
      if (noted.isPresent() && Arrays.equals(noted.get(), checksums(file))) {
        Documents.markUsed(file);
        return Optional.of(file);
      }
      return Optional.empty();
    } catch (FileSystemException absentOrAnotherUsers) {
      return Optional.empty();
    }
  }

  /** Finds the file, or else makes it. */
  public Optional<Path> get(String name, Maker maker) throws IOException {
    Digest key = key(name);
    Path file = file(name);
    Closeable lock = store.lock(key);
    try (lock) {
      if (find(name).isPresent()) {
        return Optional.of(file);
      }
      Path scratch = store.scratch();
      try {
        Path draft = scratch.resolve("draft");
        if (!maker.write(draft)) {
          return Optional.empty();
        }
        store.putNote(key.toString(), checksums(draft));
        Files.createDirectories(file.getParent());
        return Optional.of(Files.move(draft, file, ATOMIC_MOVE));
      } finally {
        store.discard(scratch);
      }
    }
  }

  private static Digest key(String name) {
    return Digest.of("derived " + name);
  }

  private Path file(String name) {
    return new StoreFolder(store.root()).derived().resolve(key(name).hex());
  }

  private static byte[] checksums(Path file) throws IOException {
    Checksum first = new CRC32C();
    Checksum second = new CRC32();
    try (FileChannel in = FileChannel.open(file)) {
      ByteBuffer buffer = ByteBuffer.allocate(128 << 10);
      while (in.read(buffer.clear()) >= 0) {
        first.update(buffer.flip());
        second.update(buffer.flip());
      }
      return (in.position() + " " + first.getValue() + " " + second.getValue()).getBytes(US_ASCII);
    }
  }
}
