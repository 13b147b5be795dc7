package dev.varve;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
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
  private record Chunk(ByteBuffer bytes, @Nullable OutputStream detour) {}

  private final Deque<Chunk> chunks = new ArrayDeque<>();
  private int held;
  private int writers;
  private boolean used;
  private boolean closed;

  public OutputStream writer() {
    return newWriter(null);
  }

  /** A writer whose bytes are not read, but written to {@code detour} when their turn comes. */
  public OutputStream writerTo(OutputStream detour) {
    return newWriter(detour);
  }

  private synchronized OutputStream newWriter(@Nullable OutputStream detour) {
    writers++;
    used = true;
    return new BulkOutputStream() {
      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        if (length > 0) {
          put(
              new Chunk(
                  ByteBuffer.wrap(Arrays.copyOfRange(bytes, offset, offset + length)), detour));
        }
      }

      @Override
      public void close() {
        leave();
      }
    };
  }

  private synchronized void put(Chunk chunk) throws IOException {
    while (held > CAPACITY && !closed) {
      pause();
    }
    if (!closed) {
      chunks.add(chunk);
      held += chunk.bytes.capacity();
      notifyAll();
    }
  }

  private synchronized void leave() {
    writers--;
    notifyAll();
  }

  @Override
  protected int readSome(byte[] buffer, int offset, int length) throws IOException {
    for (Chunk chunk = next(); chunk != null; chunk = next()) {
      int count =
          chunk.detour == null
              ? Math.min(length, chunk.bytes.remaining())
              : chunk.bytes.remaining();
      int start = chunk.bytes.position();
      chunk.bytes.position(start + count);
      if (chunk.detour == null) {
        System.arraycopy(chunk.bytes.array(), start, buffer, offset, count);
        return count;
      }
      chunk.detour.write(chunk.bytes.array(), start, count);
    }
    return -1;
  }

  private synchronized @Nullable Chunk next() throws IOException {
    if (!chunks.isEmpty() && !chunks.element().bytes.hasRemaining()) {
      held -= chunks.remove().bytes.capacity();
      notifyAll();
    }
    while (chunks.isEmpty() && (writers > 0 || !used)) {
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
