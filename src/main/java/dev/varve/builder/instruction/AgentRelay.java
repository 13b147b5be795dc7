package dev.varve.builder.instruction;

import com.google.common.io.ByteStreams;
import dev.varve.Background;
import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/**
 * A socket that any user of a sandbox may open, and that leads to the host's SSH agent. The agent
 * itself serves only its owner.
 */
final class AgentRelay implements Closeable {
  private final Path folder;
  private final ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);

  @SuppressWarnings("FutureReturnValueIgnored") // It ends when the socket is closed.
  AgentRelay(Path agent) throws IOException {
    // Only this user may enter it. A store's path could be too long for a socket.
    folder = Files.createTempDirectory("varve-ssh");
    server.bind(UnixDomainSocketAddress.of(socket()));
    Files.setPosixFilePermissions(socket(), PosixFilePermissions.fromString("rw-rw-rw-"));
    Background.run(
        "ssh",
        () -> {
          while (server.isOpen()) {
            SocketChannel client = server.accept();
            Background.run("ssh", () -> serve(client, agent));
          }
        });
  }

  Path socket() {
    return folder.resolve("agent");
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It ends with either connection.
  private static void serve(SocketChannel client, Path agent) throws IOException {
    try (client;
        SocketChannel upstream = SocketChannel.open(UnixDomainSocketAddress.of(agent))) {
      Background.run(
          "ssh",
          () -> {
            ByteStreams.copy(client, upstream);
            upstream.shutdownOutput();
          });
      ByteStreams.copy(upstream, client);
    }
  }

  @Override
  public void close() throws IOException {
    server.close();
    Files.delete(socket());
    Files.delete(folder);
  }
}
