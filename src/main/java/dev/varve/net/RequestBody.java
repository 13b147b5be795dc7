package dev.varve.net;

import dev.varve.Content;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.URI;
import java.net.http.HttpRequest;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * A streamed HTTP request body with a write time-out. Unlike a write to a socket, this can be
 * interrupted and notices a server that has stopped reading.
 */
final class RequestBody implements HttpRequest.BodyPublisher, Flow.Subscription {
  private static final int CHUNK = 256 << 10;
  private static final int MAX_DEMAND = 16;

  private final URI uri;
  private final Duration stall;
  private final Semaphore demand = new Semaphore(0);
  private final CompletableFuture<Flow.Subscriber<? super ByteBuffer>> subscriber =
      new CompletableFuture<>();
  private volatile boolean cancelled;

  /** Unwinds the writer when the exchange has ended without it. */
  private static final class Unwanted extends IOException {
    private static final long serialVersionUID = 1L;
  }

  RequestBody(URI uri, Duration stall) {
    this.uri = uri;
    this.stall = stall;
  }

  /** Returns when all is sent, or sooner if {@code reply}, which then has the reason, is done. */
  @SuppressWarnings("FutureReturnValueIgnored") // The caller waits for the reply itself.
  void send(Content content, CompletableFuture<?> reply) throws IOException {
    reply.whenComplete((response, failure) -> cancel());
    try {
      OutputStream out = new BufferedOutputStream(new Chunks(), CHUNK);
      content.writeTo(out);
      out.flush();
      awaitDemand().onComplete();
    } catch (Unwanted e) {
      // The reply says why.
    }
  }

  private Flow.Subscriber<? super ByteBuffer> awaitDemand() throws IOException {
    try {
      if (!cancelled && !demand.tryAcquire(stall.toMillis(), TimeUnit.MILLISECONDS)) {
        throw new TransientException(
            Hosts.printable(uri) + " took nothing for " + stall.toSeconds() + " s", Duration.ZERO);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while sending to " + Hosts.printable(uri));
    }
    if (cancelled) {
      throw new Unwanted();
    }
    return subscriber.join();
  }

  @Override
  public long contentLength() {
    return -1;
  }

  @Override
  public void subscribe(Flow.Subscriber<? super ByteBuffer> client) {
    client.onSubscribe(this);
    subscriber.complete(client);
  }

  @Override
  public void request(long chunks) {
    demand.release((int) Math.min(chunks, MAX_DEMAND));
  }

  @Override
  public void cancel() {
    cancelled = true;
    demand.release();
  }

  private final class Chunks extends OutputStream {
    @Override
    public void write(int value) throws IOException {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      awaitDemand().onNext(ByteBuffer.wrap(Arrays.copyOfRange(bytes, offset, offset + length)));
    }
  }
}
