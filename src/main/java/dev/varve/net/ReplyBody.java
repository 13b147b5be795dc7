package dev.varve.net;

import dev.varve.BulkInputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP response body with a read time-out. The JDK's own stream has no time-out, and in Java 17
 * it swallows interrupts (JDK-8294047).
 */
final class ReplyBody extends BulkInputStream implements Flow.Subscriber<List<ByteBuffer>> {
  private static final int READ_AHEAD = 16;

  private sealed interface Signal {}

  private record Data(List<ByteBuffer> buffers) implements Signal {}

  private record Broken(Throwable cause) implements Signal {}

  private record End() implements Signal {}

  private final URI uri;
  private final Duration stall;
  private final BlockingQueue<Signal> signals = new LinkedBlockingQueue<>();
  private final CompletableFuture<Flow.Subscription> subscription = new CompletableFuture<>();
  private final Deque<ByteBuffer> unread = new ArrayDeque<>();
  private @Nullable Signal last;

  ReplyBody(URI uri, Duration stall) {
    this.uri = uri;
    this.stall = stall;
  }

  @Override
  public void onSubscribe(Flow.Subscription granted) {
    subscription.complete(granted);
    granted.request(READ_AHEAD);
  }

  @Override
  public void onNext(List<ByteBuffer> buffers) {
    signals.add(new Data(buffers));
  }

  @Override
  public void onError(Throwable cause) {
    signals.add(new Broken(cause));
  }

  @Override
  public void onComplete() {
    signals.add(new End());
  }

  @Override
  protected int readSome(byte[] into, int offset, int length) throws IOException {
    while (unread.isEmpty()) {
      if (last instanceof End) {
        return -1;
      }
      if (last instanceof Broken broken) {
        throw new TransientException(
            Hosts.printable(uri) + ": the download broke off", broken.cause());
      }
      last = await();
      if (last instanceof Data data) {
        data.buffers().stream().filter(ByteBuffer::hasRemaining).forEach(unread::add);
        subscription.join().request(1);
      }
    }
    ByteBuffer first = unread.getFirst();
    int count = Math.min(length, first.remaining());
    first.get(into, offset, count);
    if (!first.hasRemaining()) {
      unread.removeFirst();
    }
    return count;
  }

  private Signal await() throws IOException {
    try {
      Signal signal = signals.poll(stall.toMillis(), TimeUnit.MILLISECONDS);
      if (signal == null) {
        throw new TransientException(
            Hosts.printable(uri) + " sent nothing for " + stall.toSeconds() + " s", Duration.ZERO);
      }
      return signal;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while reading " + Hosts.printable(uri));
    }
  }

  @Override
  public void close() {
    // Cancelling closes the connection, which after a whole body can serve another request.
    if (!(last instanceof End) && signals.stream().noneMatch(End.class::isInstance)) {
      subscription.join().cancel();
    }
  }
}
