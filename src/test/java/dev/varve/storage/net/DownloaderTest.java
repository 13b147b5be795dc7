package dev.varve.storage.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.format.url.Url;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.FaultyServer.Response;
import dev.varve.testing.TestCertificate;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DownloaderTest {
  private static final RetryPolicy BRIEF =
      new RetryPolicy(3, Duration.ofMillis(1), Duration.ofSeconds(2));

  private final byte[] file = new byte[1_000_000];
  private FaultyServer server;

  @BeforeEach
  void serveTheFile() throws IOException {
    new Random(1).nextBytes(file);
    server = new FaultyServer(request -> Response.file(request, file));
  }

  @AfterEach
  void stop() {
    server.close();
  }

  private static byte[] download(Network network, String url) throws IOException {
    try (InputStream in = new Downloader(network).open(url)) {
      return in.readAllBytes();
    }
  }

  private byte[] download() throws IOException {
    return download(
        new Network(Mirrors.NONE, Map.of(), List.of(), false, false, BRIEF), server.url("/file"));
  }

  @Test
  void aDownloadThatAdvancesIsNeverGivenUp() throws IOException {
    server.on("GET", 5, (request, normal) -> normal.get().cutAt(50));

    assertThat(download()).isEqualTo(file);
    assertThat(server.requests("GET")).hasSize(6);
  }

  @Test
  void resumesAfterAStall() throws IOException {
    server.on("GET", 1, (request, normal) -> normal.get().cutAt(50).stalled());

    assertThat(download()).isEqualTo(file);
    assertThat(server.bytesSent()).isEqualTo(file.length);
  }

  @Test
  void resumesFromAServerThatKnowsNoRanges() throws IOException {
    server.on("GET", 1, (request, normal) -> normal.get().cutAt(50));
    server.always("GET", Response.of(200, file));

    assertThat(download()).isEqualTo(file);
  }

  @Test
  void doesNotJoinTwoVersionsOfAFile() {
    server.on("GET", 1, (request, normal) -> normal.get().with("Last-Modified", "then").cutAt(50));
    server.on("GET", 1, (request, normal) -> normal.get().with("Last-Modified", "now"));

    assertThatThrownBy(this::download).hasMessageContaining("changed");
  }

  @Test
  void aMissingFileIsNotAskedForAgain() {
    server.always("GET", Response.of(404));

    assertThatThrownBy(this::download).hasMessageContainingAll(server.url("/file"), "404");
    assertThat(server.requests("GET")).hasSize(1);
  }

  @Test
  void givesUpOnAServerThatStaysBusy() {
    server.always("GET", Response.of(503));

    assertThatThrownBy(this::download).hasMessageContainingAll("503", "tried 3 times");
  }

  @ParameterizedTest
  @ValueSource(strings = {"3600", "Thu, 01 Jan 2099 00:00:00 GMT"})
  void reportsALongRetryAfterRatherThanWaitItOut(String retryAfter) {
    server.always("GET", Response.of(429).with("Retry-After", retryAfter));

    assertThatThrownBy(this::download).hasMessageContainingAll("429", "try again in");
  }

  @Test
  void endsALoopOfRedirects() {
    server.always("GET", Response.of(302).with("Location", "/file"));

    assertThatThrownBy(this::download).hasMessageContaining("redirects over 10 times");
  }

  @Test
  void followsNoRedirectOutOfTls(@TempDir Path folder) throws Exception {
    TestCertificate certificate = TestCertificate.issue(folder, "a.test");
    Network network =
        new Network(Mirrors.NONE, Map.of(), List.of(certificate.authority()), false, false);
    Response redirect = Response.of(302).with("Location", server.url("/file"));

    try (var secure = new FaultyServer(request -> redirect, Optional.of(certificate.server()))) {
      assertThatThrownBy(() -> download(network, secure.url("/file")))
          .hasMessageContaining("expected an https address");
    }
    assertThat(server.requests("")).isEmpty();
  }

  @Test
  void anInterruptEndsAStalledRead() throws IOException {
    server.on("GET", 1, (request, normal) -> normal.get().cutAt(0).stalled());
    Network network = new Network(Mirrors.NONE, Map.of(), List.of(), false, false);

    try (InputStream in = new Downloader(network).open(server.url("/file"))) {
      Thread.currentThread().interrupt();
      assertThatThrownBy(in::read).isInstanceOf(InterruptedIOException.class);
      assertThat(Thread.interrupted()).isTrue();
    }
  }

  @Test
  void offlineOnlyAMirrorOnDiskIsRead(@TempDir Path folder) throws IOException {
    Files.write(folder.resolve("a b"), file);
    Mirrors mirrors = Mirrors.parse(List.of(server.url("/mirrored=") + folder.toUri()));
    Network offline = new Network(mirrors, Map.of(), List.of(), true, false);

    assertThat(download(offline, server.url("/mirrored/a%20b"))).isEqualTo(file);
    assertThatThrownBy(() -> download(offline, server.url("/file")))
        .isInstanceOf(VarveException.class)
        .hasMessageContaining("--offline");
    assertThat(server.requests("")).isEmpty();
  }

  @Test
  void aPasswordInAMirrorsAddressIsSentAndNotShown() {
    server.always("GET", Response.of(403));
    Mirrors mirrors = Mirrors.parse(List.of(server.url("/a=http://me:secret@") + server.address()));
    Network network = new Network(mirrors, Map.of(), List.of(), false, false);

    assertThatThrownBy(() -> download(network, server.url("/a/file")))
        .hasMessageContaining("403")
        .hasMessageNotContaining("secret");
    assertThat(server.requests("GET /file").get(0).header("Authorization"))
        .isEqualTo(Url.basicAuthorization("me:secret"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"gopher://a.test/x", "x.tar", "https://", "file:x", "http://a b/"})
  void refusesWhatIsNoUrl(String url) {
    Network network = new Network(Mirrors.NONE, Map.of(), List.of(), true, false);

    assertThatThrownBy(() -> download(network, url)).isInstanceOf(InputException.class);
  }
}
