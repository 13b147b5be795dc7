package dev.varve.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.varve.Varve;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarReader;
import dev.varve.recipe.Packages;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.sandbox.docker.Container;
import dev.varve.sandbox.docker.Engine;
import dev.varve.sandbox.docker.Engines;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A vendor's server on loopback: deb and rpm repositories at any paths, signed with a key of its
 * own, and any other files. They are built in a container, so the host needs no packaging tools.
 */
public final class SignedRepository implements Closeable {
  private final Map<String, byte[]> files = new ConcurrentHashMap<>();
  private final Engines engines;
  private final Container tools;
  private final HttpServer server;
  private final String fingerprint;
  private final String publicKey;

  /** Starts an empty server. */
  public SignedRepository() throws IOException {
    engines = TestEngine.engines();
    Engine engine = engines.get();
    tools = engine.start(SandboxSpec.of(EnterpriseBase.image(engine)));
    String[] key = new String(tools.output(script("key")), UTF_8).split("\n", 2);
    fingerprint = key[0];
    publicKey = key[1];
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::serve);
    server.start();
  }

  /** The address of a path, which has no leading slash. */
  public String url(String path) {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/" + path;
  }

  public String fingerprint() {
    return fingerprint;
  }

  /** Serves the public key at a path. */
  public Packages.Key key(String path) {
    return new Packages.Key(file(path, publicKey.getBytes(UTF_8)), List.of(fingerprint));
  }

  /** Serves any file, and returns its address. A folder's page is its {@code index.html}. */
  public String file(String path, byte[] content) {
    files.put("/" + path, content);
    return url(path);
  }

  /** Serves an apt repository with the one component {@code main}, and returns its address. */
  public String deb(String path, String suite, String origin, TestPackage... packages)
      throws IOException {
    return publish(path, script("deb", suite, origin), packages);
  }

  /** Serves a dnf repository, and returns its address. */
  public String rpm(String path, TestPackage... packages) throws IOException {
    return publish(path, script("rpm"), packages);
  }

  @Override
  public void close() throws IOException {
    server.stop(0);
    engines.close();
  }

  private synchronized String publish(String path, Command build, TestPackage... packages)
      throws IOException {
    tools.copyIn(
        "/",
        sink -> {
          for (int i = 0; i < packages.length; i++) {
            for (Map.Entry<String, String> input : packages[i].inputs().entrySet()) {
              byte[] body = input.getValue().getBytes(UTF_8);
              int mode = input.getValue().startsWith("#!") ? 0755 : 0644;
              Name name = Name.of("work/in/" + i + "/" + input.getKey());
              sink.add(Entry.file(name, mode, body.length), new ByteArrayInputStream(body));
            }
          }
        });
    try (InputStream tar = tools.stream(build)) {
      TarReader.readPlain(
          tar,
          (entry, body) -> {
            if (entry.type() == Entry.Type.FILE) {
              file(path + "/" + entry.name().text(), body.readAllBytes());
            }
          });
    }
    return url(path);
  }

  private static Command script(String... arguments) {
    String text = Varve.resource(SignedRepository.class, "signed-repository.sh");
    List<String> words =
        new ArrayList<>(List.of("bash", "-euo", "pipefail", "-c", text, "repository"));
    words.addAll(List.of(arguments));
    return new Command(words, Map.of("HOME", "/root", "PATH", "/usr/sbin:/usr/bin"), "/");
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      String path = exchange.getRequestURI().getPath().replaceAll("/+", "/");
      byte[] body = files.get(path.endsWith("/") ? path + "index.html" : path);
      if (body == null) {
        exchange.sendResponseHeaders(404, -1);
        return;
      }
      exchange
          .getResponseHeaders()
          .set("Content-Type", path.endsWith("/") ? "text/html" : "application/octet-stream");
      exchange.sendResponseHeaders(200, body.length == 0 ? -1 : body.length);
      exchange.getResponseBody().write(body);
    }
  }
}
