package dev.varve.format.tar;

import static java.util.Objects.requireNonNull;

import dev.varve.BulkInputStream;
import dev.varve.OutputFiles;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;

/** Spools the contents of tar entries to one temporary file, which is created on first use. */
public final class BodySpool implements Closeable {
  /** An entry, and where its body begins. */
  public record Stored(Entry entry, long offset) {}

  private final Path folder;
  private final byte[] buffer = new byte[TarWriter.BUFFER_SIZE];
  private @Nullable FileChannel file;

  public BodySpool(Path folder) {
    this.folder = folder;
  }

  public Stored store(Entry entry, InputStream body) throws IOException {
    if (entry.size() == 0) {
      return new Stored(entry, 0);
    }
    if (file == null) {
      // On Unix this unlinks the file at once, so that not even a kill leaves it behind.
      file =
          FileChannel.open(
              Files.createTempFile(folder, "varve-", ".spool"),
              StandardOpenOption.READ,
              StandardOpenOption.WRITE,
              StandardOpenOption.DELETE_ON_CLOSE);
    }
    Stored stored = new Stored(entry, file.position());
    TarWriter.copyBody(
        entry, body, OutputFiles.naming(folder, Channels.newOutputStream(file)), buffer);
    return stored;
  }

  public InputStream open(Stored stored) {
    long end = stored.offset + stored.entry.size();
    return new BulkInputStream() {
      private long position = stored.offset;

      @Override
      protected int readSome(byte[] bytes, int offset, int length) throws IOException {
        if (position == end) {
          return -1;
        }
        ByteBuffer target = ByteBuffer.wrap(bytes, offset, (int) Math.min(length, end - position));
        int count = requireNonNull(file).read(target, position);
        if (count < 0) {
          throw new EOFException("the scratch copy of " + stored.entry.name() + " ends too soon");
        }
        position += count;
        return count;
      }
    };
  }

  @Override
  public void close() throws IOException {
    if (file != null) {
      file.close();
    }
  }
}
