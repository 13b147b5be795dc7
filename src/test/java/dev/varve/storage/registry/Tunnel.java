package dev.varve.storage.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A proxy that leads every CONNECT to one port on loopback, whatever host it names. */
final class Tunnel implements AutoCloseable {
  private final InetAddress loopback = InetAddress.getByName("127.0.0.1");
  private final ServerSocket listener = new ServerSocket(0, 0, loopback);
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<String> lines = new CopyOnWriteArrayList<>();

  Tunnel(int port) throws IOException {
    threads.submit(
        () -> {
          while (true) {
            Socket client = listener.accept();
            threads.submit(() -> relay(client, port));
          }
        });
  }

  String address() {
    return "127.0.0.1:" + listener.getLocalPort();
  }

  /** The request lines and headers that the proxy itself was sent. */
  List<String> lines() {
    return lines;
  }

  private long relay(Socket client, int port) throws IOException {
    try (client;
        Socket server = new Socket(loopback, port)) {
      new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8))
          .lines()
          .takeWhile(line -> !line.isEmpty())
          .forEach(lines::add);
      client.getOutputStream().write("HTTP/1.1 200 OK\r\n\r\n".getBytes(UTF_8));
      threads.submit(() -> client.getInputStream().transferTo(server.getOutputStream()));
      return server.getInputStream().transferTo(client.getOutputStream());
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
  }
}
