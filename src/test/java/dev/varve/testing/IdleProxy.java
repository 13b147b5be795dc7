package dev.varve.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.io.function.IORunnable;

/**
 * Stands in front of an engine's socket, and closes a connection that has been idle after a reply.
 */
public final class IdleProxy implements Closeable {
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();

  public IdleProxy(String engine, Duration patience) throws IOException {
    UnixDomainSocketAddress target = UnixDomainSocketAddress.of(URI.create(engine).getPath());
    inBackground(
        () -> {
          while (!listener.isClosed()) {
            Socket client = listener.accept();
            inBackground(() -> relay(client, SocketChannel.open(target), patience));
          }
        });
  }

  public String address() {
    return "tcp://127.0.0.1:" + listener.getLocalPort();
  }

  private void relay(Socket client, SocketChannel engine, Duration patience) throws IOException {
    AtomicBoolean answered = new AtomicBoolean();
    try (client;
        engine) {
      inBackground(
          () -> {
            ByteBuffer reply = ByteBuffer.allocate(65536);
            while (engine.read(reply.clear()) >= 0) {
              String text = new String(reply.array(), 0, reply.position(), ISO_8859_1);
              answered.set(
                  text.endsWith("\r\n0\r\n\r\n")
                      || text.matches("(?s)HTTP/1.1 (204|.*Content-Length).*"));
              client.getOutputStream().write(reply.array(), 0, reply.position());
            }
            client.shutdownOutput();
          });
      client.setSoTimeout((int) patience.toMillis());
      byte[] request = new byte[65536];
      for (int count = 0; count >= 0; ) {
        try {
          count = client.getInputStream().read(request);
          answered.set(false);
          engine.write(ByteBuffer.wrap(request, 0, Math.max(count, 0)));
        } catch (SocketTimeoutException idle) {
          count = answered.get() ? -1 : 0;
        }
      }
    }
  }

  private void inBackground(IORunnable work) {
    threads.execute(
        () -> {
          try {
            work.run();
          } catch (IOException closed) {
            // Either end may hang up.
          }
        });
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
  }
}
