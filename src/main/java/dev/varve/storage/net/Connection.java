package dev.varve.storage.net;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.varve.Background;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.apache.http.config.MessageConstraints;
import org.apache.http.impl.conn.DefaultManagedHttpClientConnection;
import org.jspecify.annotations.Nullable;

/** An HTTP connection with a time-out on writes, which Java's sockets lack. */
final class Connection extends DefaultManagedHttpClientConnection {
  private static final MessageConstraints LIMITS =
      MessageConstraints.custom().setMaxHeaderCount(500).setMaxLineLength(64 << 10).build();
  private static final ScheduledThreadPoolExecutor TIMER =
      new ScheduledThreadPoolExecutor(1, task -> Background.daemon("varve-write-timeout", task));

  static {
    TIMER.setRemoveOnCancelPolicy(true);
  }

  private final Duration stall;

  /** Tells the connection's failures from those of the content that is being written. */
  static final class WriteException extends IOException {
    WriteException(String message, @Nullable IOException cause) {
      super(message, cause);
    }
  }

  Connection(Duration stall) {
    super("varve", 16 << 10, 16 << 10, null, null, LIMITS, null, null, null, null);
    this.stall = stall;
  }

  @Override
  protected OutputStream getSocketOutputStream(Socket socket) throws IOException {
    Callable<Socket> abort =
        () -> {
          shutdown();
          return socket;
        };
    return new FilterOutputStream(socket.getOutputStream()) {
      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        var alarm = TIMER.schedule(abort, stall.toMillis(), MILLISECONDS);
        try {
          out.write(bytes, offset, length);
        } catch (IOException e) {
          throw alarm.getDelay(MILLISECONDS) > 0
              ? new WriteException("the connection broke", e)
              : new WriteException("it took nothing for " + stall.toSeconds() + " s", null);
        } finally {
          alarm.cancel(false);
        }
      }
    };
  }

  @Override
  public void close() throws IOException {
    shutdown();
  }

  /** Closes the channel first, since closing TLS would wait for a server that has stalled. */
  @Override
  public void shutdown() throws IOException {
    Socket socket = getSocket();
    if (socket != null) {
      socket.getChannel().close();
    }
    super.shutdown();
  }
}
