package dev.varve.storage.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.InputException;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.TestCertificate;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NetworkTest {
  @TempDir Path folder;

  private static Network network(Map<String, String> environment, Path... certificates) {
    return new Network(Mirrors.NONE, environment, List.of(certificates), false, false);
  }

  @ParameterizedTest
  @CsvSource({
    "https://far.test, true",
    "http://far.test, false",
    "https://127.0.0.2:5000, false",
    "https://localhost, false",
    "https://[::1], false",
    "https://lab.test, false",
    "https://a.LAB.test, false",
    "https://slab.test, true",
    "https://one.test:8443, false",
    "https://one.test, true",
    "https://192.0.2.7, false",
    "https://192.0.2.200, true"
  })
  void choosesTheProxy(String url, boolean proxied) {
    Network network =
        network(
            Map.of(
                "HTTPS_PROXY",
                "proxy.test:3128",
                "no_proxy",
                ".lab.test, one.test:8443,192.0.2.0/25"));

    assertThat(network.proxy(URI.create(url)).isPresent()).isEqualTo(proxied);
  }

  @Test
  void handsOnProxyVariablesInBothCases() {
    Map<String, String> host = Map.of("http_proxy", "lower", "HTTP_PROXY", "upper", "HOME", "/h");

    assertThat(network(host).proxyEnvironment())
        .isEqualTo(Map.of("http_proxy", "lower", "HTTP_PROXY", "lower"));
  }

  @Test
  void aBadProxyIsNamedWithoutItsPassword() {
    Network network = network(Map.of("http_proxy", "socks5://me:secret@proxy.test"));

    assertThatThrownBy(() -> network.proxy(URI.create("http://far.test")))
        .isInstanceOf(InputException.class)
        .hasMessageContaining("http_proxy")
        .hasMessageNotContaining("secret");
  }

  @Test
  void passesOnCertificatesAndNothingElseOfTheirFile() throws Exception {
    String pem = Files.readString(TestCertificate.issue(folder, "a.test").authority());
    Path mixed = Files.writeString(folder.resolve("mixed.pem"), "a private key\n" + pem);

    assertThat(network(Map.of("SSL_CERT_FILE", mixed.toString())).extraCertificates().orElseThrow())
        .asString(UTF_8)
        .isEqualTo(pem);
    assertThat(network(Map.of()).extraCertificates()).isEmpty();
  }

  @Test
  void aFileWithoutCertificatesIsRefusedAtTheFirstHandshake() throws Exception {
    Path empty = Files.writeString(folder.resolve("empty.pem"), "nothing");
    var tls = Optional.of(TestCertificate.issue(folder, "a.test").server());

    try (FaultyServer server = new FaultyServer(request -> FaultyServer.Response.of(200), tls)) {
      assertThatThrownBy(() -> new Downloader(network(Map.of(), empty)).open(server.url("/")))
          .isInstanceOf(InputException.class)
          .hasMessageContainingAll("empty.pem", "no certificate");
    }
  }
}
