package dev.varve.sandbox.docker;

import dev.varve.BulkInputStream;
import dev.varve.BulkOutputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Hands bytes from one thread to another through a bounded queue. Unlike the JDK's piped streams it
 * never polls, and it carries the writer's failure to the reader.
 */
final class Pipe extends BulkInputStream {
  private static final int CAPACITY = 1 << 20;

  private final Deque<ByteBuffer> chunks = new ArrayDeque<>();
  private int queued;
  private boolean ended;
  private boolean closed;
  private @Nullable IOException failure;

  /** The reader has gone. */
  static final class BrokenException extends IOException {
    private static final long serialVersionUID = 1L;
  }

  /** The writing end. Each write is one chunk, so it should be large. */
  OutputStream sink() {
    return new BulkOutputStream() {

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        if (length > 0) {
          put(Arrays.copyOfRange(bytes, offset, offset + length));
        }
      }
    };
  }

  /** After what is queued, the reader gets {@code failure}, or the end of the stream. */
  synchronized void end(@Nullable IOException failure) {
    if (!ended) {
      ended = true;
      this.failure = failure;
      notifyAll();
    }
  }

  @Override
  protected synchronized int readSome(byte[] buffer, int offset, int length) throws IOException {
    while (chunks.isEmpty() && !ended && !closed) {
      await();
    }
    if (closed) {
      throw new IOException("the stream is closed");
    }
    if (chunks.isEmpty()) {
      if (failure != null) {
        throw failure;
      }
      return -1;
    }
    ByteBuffer chunk = chunks.getFirst();
    int count = Math.min(length, chunk.remaining());
    chunk.get(buffer, offset, count);
    if (!chunk.hasRemaining()) {
      queued -= chunks.removeFirst().capacity();
      if (queued <= CAPACITY / 2) {
        notifyAll();
      }
    }
    return count;
  }

  @Override
  public synchronized void close() {
    closed = true;
    chunks.clear();
    notifyAll();
  }

  private synchronized void put(byte[] chunk) throws IOException {
    while (queued >= CAPACITY && !closed) {
      await();
    }
    if (closed) {
      throw new BrokenException();
    }
    chunks.addLast(ByteBuffer.wrap(chunk));
    queued += chunk.length;
    notifyAll();
  }

  @SuppressWarnings("WaitNotInLoop") // The loops are in the callers.
  private void await() throws InterruptedIOException {
    try {
      wait();
    } catch (InterruptedException e) {
      throw Exchange.interrupted();
    }
  }
}
