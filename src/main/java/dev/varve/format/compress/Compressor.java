package dev.varve.format.compress;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.varve.Background;
import dev.varve.BulkOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.io.function.IORunnable;
import org.jspecify.annotations.Nullable;

/**
 * Threads and buffers that any number of compressed streams share, so that a dozen open streams
 * cost little more than one. One thread writes to all the streams.
 *
 * <p>That thread only copies bytes into blocks. Workers compress the blocks in any order, then hash
 * and deliver each stream's blocks in sequence. The buffers are direct: native code that pins a
 * heap array holds up the collector, which on Java 17 can fail an allocation although there is
 * room.
 */
public final class Compressor implements Closeable {
  private static final long MAX_BYTES_IN_FLIGHT = 128 << 20;

  private final Codec codec;
  private final ThreadPoolExecutor workers;
  private final int window;
  private final Semaphore inFlight;
  private final Queue<ByteBuffer> spare = new ConcurrentLinkedQueue<>();
  private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

  public Compressor(Codec codec) {
    this(codec, Runtime.getRuntime().availableProcessors());
  }

  /** One that leaves a core to a step that is running, unless there is only one. */
  public static Compressor besideAStep(Codec codec) {
    Compressor compressor = new Compressor(codec);
    compressor.workers.setCorePoolSize(Math.max(1, Runtime.getRuntime().availableProcessors() - 1));
    return compressor;
  }

  Compressor(Codec codec, int cores) {
    this.codec = codec;
    long budget = Math.min(MAX_BYTES_IN_FLIGHT, Runtime.getRuntime().maxMemory() / 8);
    window = (int) Math.max(2, Math.min(2L * cores + 2, budget / (2L * codec.blockSize())));
    inFlight = new Semaphore(window);
    // One thread more than there are cores, as delivery may wait for a disk.
    ThreadFactory threads =
        new ThreadFactoryBuilder().setDaemon(true).setNameFormat("compress-%d").build();
    workers =
        new ThreadPoolExecutor(
            cores + 1, cores + 1, 5, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), threads);
    workers.allowCoreThreadTimeOut(true);
  }

  /** Begins a stream. {@code hasher} sees its uncompressed bytes, on the workers' threads. */
  public Output open(OutputStream destination, @Nullable MessageDigest hasher) {
    return new Output(destination, hasher, true);
  }

  /** As {@link #open}, for a stream that is only hashed and delivered. */
  public Output openPlain(OutputStream destination, MessageDigest hasher) {
    return new Output(destination, hasher, false);
  }

  /** Begins this compressor's only stream, which closes the compressor with itself. */
  OutputStream only(OutputStream destination) {
    return new Output(destination, null, true) {
      @Override
      public void close() throws IOException {
        try (Compressor owner = Compressor.this) {
          super.close();
          owner.await();
          destination.flush();
        }
      }
    };
  }

  /** Waits until every block that was sent off has been hashed and delivered. */
  public void await() throws IOException {
    acquire(window);
    inFlight.release(window);
  }

  private void acquire(int blocks) throws IOException {
    try {
      inFlight.acquire(blocks);
    } catch (InterruptedException e) {
      throw Background.interrupted("interrupted while compressing");
    }
    Throwable cause = failure.get();
    if (cause != null) {
      inFlight.release(blocks);
      // A new exception each time: try-with-resources cannot add one to itself as suppressed.
      throw new IOException(
          Objects.requireNonNullElse(cause.getMessage(), cause.toString()), cause);
    }
  }

  private ByteBuffer borrow() {
    ByteBuffer buffer = spare.poll();
    return buffer == null ? ByteBuffer.allocateDirect(codec.compressedBound()) : buffer.clear();
  }

  /** Runs a task unless one has failed, and keeps the first failure for the writing thread. */
  private void attempt(IORunnable task) {
    try {
      if (failure.get() == null) {
        task.run();
      }
    } catch (IOException | RuntimeException | Error e) {
      failure.compareAndSet(null, e);
    }
  }

  /** Drops unfinished work. Once this returns, no worker touches a destination. */
  @Override
  public void close() {
    failure.compareAndSet(null, new IOException("the compressor is closed"));
    inFlight.acquireUninterruptibly(window);
    inFlight.release(window);
    workers.shutdown();
    spare.clear();
  }

  /** One compressed stream. Flushing does nothing, since it would change the compressed bytes. */
  public class Output extends BulkOutputStream {
    private final OutputStream destination;
    private final @Nullable MessageDigest hasher;
    private final boolean compresses;
    private final byte[] transfer = new byte[32 << 10];
    private @Nullable ByteBuffer filling;
    private CompletableFuture<Void> delivered = CompletableFuture.completedFuture(null);
    private boolean begun;

    private Output(OutputStream destination, @Nullable MessageDigest hasher, boolean compresses) {
      this.compresses = compresses;
      this.destination = destination;
      this.hasher = hasher;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      int done = 0;
      while (done < length) {
        ByteBuffer block = block();
        int count = Math.min(length - done, block.remaining());
        block.put(bytes, offset + done, count);
        done += count;
        if (!block.hasRemaining()) {
          endBlock();
        }
      }
    }

    private ByteBuffer block() {
      if (filling == null) {
        filling = borrow().limit(codec.blockSize());
        begun = true;
      }
      return filling;
    }

    /** A copy of the hasher, as it will be once it has seen everything written so far. */
    public MessageDigest snapshot() throws IOException {
      await();
      try {
        MessageDigest copy = (MessageDigest) requireNonNull(hasher).clone();
        if (filling != null) {
          copy.update(filling.duplicate().flip());
        }
        return copy;
      } catch (CloneNotSupportedException e) {
        throw new IllegalStateException("this platform's SHA-256 cannot be copied", e);
      }
    }

    /** Sends off the block that is being filled, so that this stream holds no buffer. */
    public void endBlock() throws IOException {
      ByteBuffer block = filling;
      if (block == null) {
        return;
      }
      ByteBuffer compressed = compresses ? borrow() : block.duplicate().flip();
      acquire(1);
      filling = null;
      block.flip();
      CompletableFuture<Void> ready =
          compresses
              ? CompletableFuture.runAsync(
                  () -> attempt(() -> codec.compressBlock(block.duplicate(), compressed)), workers)
              : CompletableFuture.completedFuture(null);
      Runnable deliver =
          () -> {
            attempt(() -> deliver(block, compressed));
            spare.add(block);
            if (compresses) {
              spare.add(compressed);
            }
            inFlight.release();
          };
      delivered = delivered.runAfterBothAsync(ready, deliver, workers);
    }

    private void deliver(ByteBuffer block, ByteBuffer compressed) throws IOException {
      if (hasher != null) {
        hasher.update(block);
      }
      while (compressed.hasRemaining()) {
        int count = Math.min(compressed.remaining(), transfer.length);
        compressed.get(transfer, 0, count);
        destination.write(transfer, 0, count);
      }
    }

    /** Sends off the last block; {@link #await} sees it delivered. */
    @Override
    public void close() throws IOException {
      if (!begun) {
        // No bytes at all would be neither gzip nor zstd.
        block();
      }
      endBlock();
    }
  }
}
