package dev.varve.inspect;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.varve.OutputFiles;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/** Holds one file of a tar stream at a time, for readers that must seek. */
public final class FileSpool implements Closeable {
  private final Path scratch;
  private final FileChannel file;
  private final byte[] buffer = new byte[1 << 18];

  public FileSpool(Path scratch) throws IOException {
    this.scratch = scratch;
    file =
        FileChannel.open(Files.createTempFile(scratch, "spool", ""), READ, WRITE, DELETE_ON_CLOSE);
  }

  /** Takes in a file whose first bytes have been read. The result is good until the next call. */
  public SeekableByteChannel hold(byte[] prefix, InputStream rest) throws IOException {
    file.position(0);
    write(ByteBuffer.wrap(prefix));
    for (int count; (count = rest.readNBytes(buffer, 0, buffer.length)) > 0; ) {
      write(ByteBuffer.wrap(buffer, 0, count));
    }
    // Truncating last, and so rarely to zero, spares ext4 a flush for every file.
    return file.truncate(file.position());
  }

  private void write(ByteBuffer bytes) throws IOException {
    try {
      while (bytes.hasRemaining()) {
        file.write(bytes);
      }
    } catch (IOException e) {
      throw OutputFiles.failure(scratch, e);
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
