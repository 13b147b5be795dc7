package dev.varve.inspect;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.varve.BulkInputStream;
import dev.varve.OutputFiles;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.function.IOConsumer;

/** Holds one file of a tar stream at a time, for readers that must seek. */
public final class FileSpool implements Closeable {
  private final FileChannel file;
  private final OutputStream out;
  private final byte[] buffer = new byte[1 << 18];

  public FileSpool(Path scratch) throws IOException {
    file =
        FileChannel.open(Files.createTempFile(scratch, "spool", ""), READ, WRITE, DELETE_ON_CLOSE);
    out = OutputFiles.naming(scratch, Channels.newOutputStream(file));
  }

  /** Takes in a file. The result is good until the next call. */
  public FileChannel hold(InputStream whole) throws IOException {
    return holdWhile(whole, unread -> {});
  }

  /** Takes in a whole file while {@code reader} reads as much of it as it likes. */
  public FileChannel holdWhile(InputStream whole, IOConsumer<InputStream> reader)
      throws IOException {
    file.position(0);
    reader.accept(
        new BulkInputStream() {
          @Override
          protected int readSome(byte[] bytes, int offset, int length) throws IOException {
            int count = whole.readNBytes(bytes, offset, length);
            out.write(bytes, offset, count);
            return count == 0 ? -1 : count;
          }
        });
    for (int count; (count = whole.readNBytes(buffer, 0, buffer.length)) > 0; ) {
      out.write(buffer, 0, count);
    }

    // Truncating last, and so rarely to zero, spares ext4 a flush for every file.
    return file.truncate(file.position());
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
