package dev.varve.storage.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.Content;
import dev.varve.format.oci.Image;
import dev.varve.format.url.Url;
import dev.varve.storage.net.Http;
import dev.varve.storage.net.Mirrors;
import dev.varve.storage.net.Network;
import dev.varve.storage.net.RetryPolicy;
import dev.varve.storage.net.TransientException;
import dev.varve.testing.FaultyRegistry;
import dev.varve.testing.FaultyServer.Response;
import dev.varve.testing.TestCertificate;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** TLS and proxies. The name that is not loopback is only ever handed to a proxy on loopback. */
class TransportTest extends RegistryFixture {
  private static final String FAR = "registry.test";

  private TestCertificate certificate;
  private FaultyRegistry secure;

  @BeforeEach
  void startSecureRegistry() throws Exception {
    certificate = TestCertificate.issue(folder, FAR);
    secure = new FaultyRegistry(Optional.of(certificate.server()));
  }

  @AfterEach
  void stopSecureRegistry() {
    secure.close();
  }

  private Network trusting(Map<String, String> environment) {
    return new Network(
        Mirrors.NONE, environment, List.of(certificate.authority()), false, false, BRIEF);
  }

  private void assertRoundTrip(Registries registries, String host) throws IOException {
    sample.push(registries, host + "/app:v1");
    Image image = registries.open(Reference.parse(host + "/app")).image("v1");
    assertThat(image.blobs().read(sample.layer())).isEqualTo(sample.layerBytes());
  }

  @Test
  void aLoopbackRegistryMaySpeakTlsWithAPrivateAuthority() throws IOException {
    secure.requireToken("me", "secret");
    logIn(secure.address(), "me:secret");

    assertRoundTrip(registries(trusting(Map.of())), secure.address());
  }

  @Test
  void certsDHasTheAuthorityAndTheClientsCertificateOfOneRegistry() throws IOException {
    secure.server().requireClientCertificate();
    Path own = Files.createDirectories(folder.resolve("certs.d/" + secure.address()));
    Files.copy(certificate.authority(), own.resolve("ca.crt"));
    assertThatThrownBy(() -> sample.push(registries(), secure.address() + "/app:v1"))
        .hasMessageNotContaining("not trusted");

    Files.writeString(own.resolve("client.cert"), certificate.certificate());
    assertThatThrownBy(() -> sample.push(registries(), secure.address() + "/app:v1"))
        .hasMessageContaining("client.key should hold the private key");

    Files.writeString(own.resolve("client.key"), certificate.key());
    assertRoundTrip(registries(), secure.address());

    Files.move(own, own.resolveSibling("127.0.0.1:1"));
    assertThatThrownBy(() -> sample.push(registries(), secure.address() + "/app:v1"))
        .hasMessageContaining("not trusted");
  }

  @Test
  void anUnknownAuthorityIsRefusedWithAdvice() {
    assertThatThrownBy(() -> sample.push(registries(), secure.address() + "/app:v1"))
        .hasMessageContainingAll("not trusted", "--ca-cert");
    assertThat(secure.server().requests("")).isEmpty();
  }

  @Test
  void othersAreReachedWithTlsThroughAProxyThatAloneSeesItsPassword() throws IOException {
    try (Tunnel proxy = new Tunnel(secure.server().port())) {
      String address = "http://me:p%40ss@" + proxy.address();

      assertRoundTrip(
          registries(trusting(Map.of("https_proxy", address, "http_proxy", address))), FAR);

      assertThat(proxy.lines())
          .startsWith("CONNECT " + FAR + ":443 HTTP/1.1")
          .contains("Proxy-Authorization: " + Url.basicAuthorization("me:p@ss"));
      assertThat(secure.server().requests(""))
          .allMatch(request -> request.header("Proxy-Authorization").isEmpty());
    }
  }

  @Test
  void aCertificateForAnotherHostIsRefused() throws IOException {
    try (Tunnel proxy = new Tunnel(secure.server().port())) {
      Registries registries = registries(trusting(Map.of("https_proxy", proxy.address())));

      assertThatThrownBy(() -> sample.push(registries, "other.test/app:v1"))
          .hasMessageContaining("not trusted");
    }
  }

  @Test
  void aRegistryThatIsNamedInsecureIsReachedWithoutTls() throws IOException {
    Map<String, String> proxies =
        Map.of("http_proxy", server.url(""), "https_proxy", server.url(""));

    assertRoundTrip(registries(trusting(proxies), FAR), FAR);
  }

  @Test
  void aSecureRegistryCannotSendThePasswordOutOfTls() throws IOException {
    logIn(secure.address(), "me:secret");
    String challenge = "Bearer realm=\"" + server.url("/token") + "\"";
    secure.server().always("/v2/", Response.of(401).with("WWW-Authenticate", challenge));

    assertThatThrownBy(
            () -> sample.push(registries(trusting(Map.of())), secure.address() + "/app:v1"))
        .hasMessageContaining("expected an https address");
    assertThat(server.requests("")).isEmpty();
  }

  @Test
  void anUploadThatIsNotReadTimesOut() throws IOException {
    RetryPolicy once = new RetryPolicy(1, Duration.ZERO, Duration.ofMillis(600));
    Http http = new Http(new Network(Mirrors.NONE, Map.of(), List.of(), false, false, once));
    Content endless =
        out -> {
          while (true) {
            out.write(sample.layerBytes());
          }
        };

    try (ServerSocket deaf = new ServerSocket(0, 0, InetAddress.getByName("127.0.0.1"))) {
      URI uri = URI.create("http://127.0.0.1:" + deaf.getLocalPort());
      assertThatThrownBy(() -> http.send("PATCH", uri, Map.of(), endless))
          .isInstanceOf(TransientException.class);
    }
  }
}
