package dev.varve;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * A pipe between threads. Unlike the JDK's, it never polls, and unlike a process's, its reader can
 * be interrupted. It ends when all its writers are closed. Once it is closed itself, they write to
 * nowhere.
 */
public final class ChunkQueue extends BulkInputStream {
  private static final int CAPACITY = 4 << 20;

  /** {@code detour} receives the bytes in the reader's place, on the reader's thread. */
  private record Chunk(ByteArrayInputStream bytes, int size, @Nullable OutputStream detour) {}

  private final Deque<Chunk> chunks = new ArrayDeque<>();
  private int held;
  private int writers;
  private boolean used;
  private boolean closed;
  private @Nullable IOException failure;

  public OutputStream writer() {
    return newWriter(null, false);
  }

  /** A writer that fails with a {@link ClosedChannelException} once the reader has gone. */
  public OutputStream strictWriter() {
    return newWriter(null, true);
  }

  /** A writer whose bytes are not read, but written to {@code detour} when their turn comes. */
  public OutputStream writerTo(OutputStream detour) {
    return newWriter(detour, false);
  }

  private synchronized OutputStream newWriter(@Nullable OutputStream detour, boolean strict) {
    writers++;
    used = true;
    return new BulkOutputStream() {
      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        byte[] copy = Arrays.copyOfRange(bytes, offset, offset + length);
        if (length > 0
            && !put(new Chunk(new ByteArrayInputStream(copy), length, detour))
            && strict) {
          throw new ClosedChannelException();
        }
      }

      @Override
      public void close() {
        leave();
      }
    };
  }

  private synchronized boolean put(Chunk chunk) throws IOException {
    while (held > CAPACITY && !closed) {
      pause();
    }
    if (!closed) {
      chunks.add(chunk);
      held += chunk.size;
      notifyAll();
    }
    return !closed;
  }

  /** After what is queued, the reader gets {@code cause}, unless all writers are closed. */
  public synchronized void fail(IOException cause) {
    failure = cause;
    notifyAll();
  }

  private synchronized void leave() {
    writers--;
    notifyAll();
  }

  @Override
  protected int readSome(byte[] buffer, int offset, int length) throws IOException {
    for (Chunk chunk = next(); chunk != null; chunk = next()) {
      if (chunk.detour == null) {
        return chunk.bytes.read(buffer, offset, length);
      }
      chunk.bytes.transferTo(chunk.detour);
    }
    return -1;
  }

  private synchronized @Nullable Chunk next() throws IOException {
    if (!chunks.isEmpty() && chunks.element().bytes.available() == 0) {
      held -= chunks.remove().size;
      notifyAll();
    }
    while (chunks.isEmpty() && (writers > 0 || !used)) {
      if (failure != null || closed) {
        throw failure != null ? failure : new IOException("the stream is closed");
      }
      pause();
    }
    return chunks.peek();
  }

  @SuppressWarnings("WaitNotInLoop") // Its callers loop.
  private void pause() throws InterruptedIOException {
    try {
      wait();
    } catch (InterruptedException e) {
      throw Background.interrupted("interrupted");
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    chunks.clear();
    notifyAll();
  }
}
