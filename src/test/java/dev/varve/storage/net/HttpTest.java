package dev.varve.storage.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.Background;
import dev.varve.Content;
import dev.varve.format.url.Url;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.FaultyServer.Response;
import dev.varve.testing.TestCertificate;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ServerSocketFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What must hold whichever library carries the bytes. Only proxies on loopback hear of far.test.
 */
@Timeout(40)
class HttpTest {
  private static final Duration LONG = Duration.ofMinutes(5);
  private static final Content ENDLESS =
      out -> {
        while (true) {
          out.write(new byte[1 << 16]);
        }
      };

  private static TestCertificate certificate;

  private final List<AutoCloseable> opened = new CopyOnWriteArrayList<>();
  private final List<String> heard = new CopyOnWriteArrayList<>();

  @BeforeAll
  static void issue(@TempDir Path folder) throws Exception {
    certificate = TestCertificate.issue(folder, "a.test");
  }

  @AfterEach
  void closeAll() throws Exception {
    for (AutoCloseable each : opened) {
      each.close();
    }
  }

  private static Http http(Duration stall, Map<String, String> environment) {
    RetryPolicy once = new RetryPolicy(1, Duration.ZERO, stall);
    return new Http(
        new Network(
            Mirrors.NONE, environment, List.of(certificate.authority()), false, false, once));
  }

  /** Reads the head of one request, writes {@code reply}, and after a pause runs {@code then}. */
  private URI serve(String scheme, String reply, AutoCloseable then) throws Exception {
    ServerSocketFactory factory =
        scheme.equals("https")
            ? certificate.server().getServerSocketFactory()
            : ServerSocketFactory.getDefault();
    ServerSocket listener = factory.createServerSocket(0, 0, InetAddress.getByName("127.0.0.1"));
    opened.add(listener);
    Background.once(
        "server",
        () -> {
          Socket client = listener.accept();
          opened.add(client);
          new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8))
              .lines()
              .takeWhile(line -> !line.isEmpty())
              .forEach(heard::add);
          client.getOutputStream().write(reply.getBytes(UTF_8));
          Thread.sleep(200);
          then.close();
          return client;
        });
    return URI.create(scheme + "://127.0.0.1:" + listener.getLocalPort());
  }

  private Http behindProxy(String status) throws Exception {
    URI proxy = serve("http", "HTTP/1.1 " + status + "\r\nContent-Length: 0\r\n\r\n", () -> {});
    String address = "me:secret@" + proxy.getAuthority();
    return http(LONG, Map.of("http_proxy", address, "https_proxy", address));
  }

  @ParameterizedTest
  @CsvSource({"http, GET", "https, GET", "http, PATCH", "https, PATCH"})
  void anInterruptEndsAWait(String scheme, String method) throws Exception {
    URI uri = serve(scheme, "", Thread.currentThread()::interrupt);
    Content body = method.equals("GET") ? null : ENDLESS;

    assertThatThrownBy(() -> http(LONG, Map.of()).send(method, uri, Map.of(), body))
        .isInstanceOf(InterruptedIOException.class);
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void anUploadOverTlsThatIsNotReadTimesOut() throws Exception {
    URI uri = serve("https", "", () -> {});

    assertThatThrownBy(
            () -> http(Duration.ofSeconds(9), Map.of()).send("PATCH", uri, Map.of(), ENDLESS))
        .isInstanceOf(TransientException.class)
        .hasMessageContaining("took nothing for 9 s");
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "https"})
  void closingAStalledDownloadDoesNotWaitForTheRest(String scheme) throws Exception {
    URI uri = serve(scheme, "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nx", () -> {});

    try (Reply reply = http(LONG, Map.of()).send("GET", uri, Map.of())) {
      assertThat(reply.body().read()).isEqualTo('x');
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "https"})
  void aRefusalInTheMiddleOfAnUploadIsHeard(String scheme) throws Exception {
    URI uri =
        serve(scheme, "HTTP/1.1 413 Too Large\r\nContent-Length: 2\r\n\r\nno", this::closeAll);

    Reply reply = http(LONG, Map.of()).send("PATCH", uri, Map.of(), ENDLESS);

    assertThat(reply.status()).isEqualTo(413);
    assertThat(reply.body()).hasContent("no");
  }

  @Test
  void aBrokenBodyNeverPassesForAWholeOne() throws IOException {
    try (var server = new FaultyServer(request -> Response.of(200, new byte[100]).cutAt(50));
        Reply reply = http(LONG, Map.of()).send("GET", URI.create(server.url("/")), Map.of())) {
      assertThatThrownBy(reply.body()::readAllBytes).isInstanceOf(TransientException.class);
      assertThatThrownBy(reply.body()::read).isInstanceOf(TransientException.class);
    }
  }

  @Test
  void neitherAnAddressNorABodyIsRewritten() throws Exception {
    String target = "/a//b/../c%2Fd+e;f?g=%2b+&&h";
    URI uri =
        serve(
            "http",
            "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: 3\r\n\r\nraw",
            () -> {});

    try (Reply reply = http(LONG, Map.of()).send("GET", URI.create(uri + target), Map.of())) {
      assertThat(reply.body()).hasContent("raw");
    }
    assertThat(heard)
        .startsWith("GET " + target + " HTTP/1.1")
        .noneMatch(line -> line.startsWith("Accept-Encoding"));
  }

  @Test
  void aProxyGetsItsPasswordAndTheAddressUnchanged() throws Exception {
    behindProxy("200 OK").send("HEAD", URI.create("http://far.test:80/a//b%2Fc?d=%2b"), Map.of());

    assertThat(heard.get(0)).endsWith("/a//b%2Fc?d=%2b HTTP/1.1");
    assertThat(heard)
        .contains("Host: far.test", "Proxy-Authorization: " + Url.basicAuthorization("me:secret"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"302 Found", "401 Unauthorized", "404 Not Found"})
  void aRefusedTunnelDoesNotPassForTheServersReply(String status) {
    assertThatThrownBy(
            () -> behindProxy(status).send("GET", URI.create("https://far.test/"), Map.of()))
        .isInstanceOf(TransientException.class)
        .hasMessageContaining(status.substring(0, 3));
  }

  @Test
  void aWrongProxyPasswordIsAReply() throws Exception {
    Reply reply = behindProxy("407 Who").send("GET", URI.create("https://far.test/"), Map.of());

    assertThat(reply.status()).isEqualTo(407);
  }

  @Test
  void manyDownloadsFromOneHostAreOpenAtOnce() throws IOException {
    Http http = http(LONG, Map.of());
    try (var server =
        new FaultyServer(request -> Response.of(200, new byte[2]).cutAt(50).stalled())) {
      for (int i = 0; i < 30; i++) {
        opened.add(http.send("GET", URI.create(server.url("/")), Map.of()));
      }
      assertThat(server.requests("GET")).hasSize(30);
    }
  }
}
