package dev.varve.testing;

import com.google.common.base.Suppliers;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.function.Supplier;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.images.builder.Transferable;

/** Debian's docker-registry, on loopback. Testcontainers removes it when the JVM ends. */
public final class TestRegistry {
  private static final Supplier<String> ADDRESS = Suppliers.memoize(TestRegistry::start);

  private TestRegistry() {}

  /** As 127.0.0.1:PORT. */
  public static String address() {
    return ADDRESS.get();
  }

  private static String start() {
    String address = "127.0.0.1:" + freePort();
    String configuration =
        """
        version: 0.1
        log: {accesslog: {disabled: true}}
        storage: {filesystem: {rootdirectory: /var/lib/docker-registry}, delete: {enabled: true}}
        http: {addr: "%s"}
        """
            .formatted(address);
    TestEngine.container(TestBase.image())
        .withCopyToContainer(Transferable.of(configuration), "/registry.yml")
        .withCommand("docker-registry", "serve", "/registry.yml")
        .waitingFor(Wait.forLogMessage(".*listening on.*", 1))
        .start();
    return address;
  }

  public static int freePort() {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
