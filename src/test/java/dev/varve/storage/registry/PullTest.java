package dev.varve.storage.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Throwables;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.DigestMismatchException;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.Platform;
import dev.varve.storage.net.Mirrors;
import dev.varve.storage.net.Network;
import dev.varve.testing.FaultyRegistry;
import dev.varve.testing.FaultyServer;
import dev.varve.testing.FaultyServer.Response;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PullTest extends RegistryFixture {
  @BeforeEach
  void storeTheSample() {
    sample.storeIn(registry, "app", "v1");
  }

  @Test
  void anUnknownTagOrRepositoryIsAMiss() throws IOException {
    assertThat(repository("app").manifest("v2")).isEmpty();
    assertThat(repository("new").manifest("v1")).isEmpty();
    assertThat(repository("new").has(sample.layer())).isFalse();
    assertThatThrownBy(() -> repository("app").image("v2"))
        .hasMessageContaining(name("app:v2") + " does not exist");
  }

  @ParameterizedTest
  @ValueSource(ints = {401, 403, 429, 500, 503})
  void noOtherFailureIsAMiss(int status) throws IOException {
    useTokens();
    server.always("/v2/app/", Response.of(status));
    Repository repository = repository("app");

    assertThatThrownBy(() -> repository.manifest("v1")).hasMessageContaining("HTTP " + status);
    assertThatThrownBy(() -> repository.has(sample.layer())).hasMessageContaining("HTTP " + status);
  }

  @Test
  void aMissingTokenServiceIsNoMiss() throws IOException {
    useTokens();
    server.always("/token", Response.of(404));

    assertThatThrownBy(() -> repository("app").manifest("v1")).hasMessageContaining("get a token");
  }

  @Test
  void onlyOneWhoHasPushedAsksAsAWriter() throws IOException {
    useTokens();
    server.always("/token.*:pull$", FaultyRegistry.error(403, "DENIED"));
    Registries registries = registries();
    Repository repository = registries.open(Reference.parse(name("new")));

    assertThatThrownBy(() -> repository.manifest("v1"))
        .isInstanceOf(HiddenRepositoryException.class);
    assertThat(server.requests("push")).isEmpty();

    sample.push(registries, name("new:v2"));
    assertThat(repository.manifest("v1")).isEmpty();
  }

  @Test
  void aDigestIsFoundWhereHeadIsNotAnsweredWell() throws IOException {
    sample.storeIn(registry, "app", "v1");
    server.on("HEAD", 1, (request, normal) -> Response.of(200));
    server.on("HEAD", 1, (request, normal) -> Response.of(405));

    for (int i = 0; i < 3; i++) {
      assertThat(repository("app").digest("v1")).contains(sample.manifest().digest());
    }
    assertThat(server.requests("GET .*/manifests/")).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/v2/$", "/token", "/manifests/", "/blobs/"})
  void waitsOutABusyRegistry(String step) throws IOException {
    useTokens();
    server.on(step, 1, (request, normal) -> Response.of(429).with("Retry-After", "0"));
    server.on(step, 1, (request, normal) -> Response.of(503));

    assertThat(repository("app").image("v1").config().diffIds()).hasSize(3);
    assertThat(server.requests(step)).hasSize(3);
  }

  @Test
  void aDownloadThatBreaksAtNinetyPercentResumes() throws IOException {
    server.on("GET .*/blobs/", 1, (request, normal) -> normal.get().cutAt(90));

    assertThat(repository("app").read(sample.layer())).isEqualTo(sample.layerBytes());
    assertThat(server.requests("/blobs/").get(1).header("Range")).startsWith("bytes=");
    assertThat(server.bytesSent()).isLessThan(Sample.LAYER_SIZE * 3 / 2);
  }

  @Test
  void noCredentialsFollowARedirectAndTheDigestIsChecked() throws IOException {
    useTokens();
    try (FaultyServer storage =
        new FaultyServer(request -> Response.of(200, sample.layerBytes()))) {
      server.always("/blobs/", Response.of(307).with("Location", storage.url("/b?sig=s3cret")));
      Repository repository = repository("app");

      assertThat(repository.read(sample.layer())).isEqualTo(sample.layerBytes());
      assertThatThrownBy(() -> repository.read(sample.manifest().config()))
          .isInstanceOf(DigestMismatchException.class);
      assertThat(storage.requests("sig=s3cret"))
          .hasSize(2)
          .allMatch(request -> request.header("Authorization").isEmpty());
    }
  }

  @Test
  void signedAddressesStayOutOfErrors() throws IOException {
    byte[] page = "<Error>sig=s3cret</Error>".getBytes(UTF_8);
    for (Response failure :
        List.of(Response.of(403, page), Response.LOST, Response.of(200, page).cutAt(0))) {
      try (FaultyServer storage = new FaultyServer(request -> failure)) {
        server.reset();
        server.always("/blobs/", Response.of(307).with("Location", storage.url("/b?sig=s3cret")));

        assertThatThrownBy(() -> repository("app").read(sample.layer()))
            .extracting(Throwables::getStackTraceAsString)
            .asString()
            .doesNotContain("s3cret");
      }
    }
  }

  @Test
  void aChallengeFromAnotherOriginIsNotAnswered() throws IOException {
    useTokens();
    try (FaultyRegistry other = new FaultyRegistry()) {
      other.requireToken("me", "secret");
      server.always("/blobs/", Response.of(307).with("Location", other.server().url("/v2/")));

      assertThatThrownBy(() -> repository("app").read(sample.layer())).hasMessageContaining("401");
      assertThat(other.server().requests("/token")).isEmpty();
    }
  }

  @Test
  void aManifestIsCheckedAgainstItsDigest() {
    Digest digest = sample.manifest().digest();
    byte[] other = Manifest.index(List.of()).bytes();
    server.always("manifests/sha256", Response.of(200, other));
    server.always(
        "manifests/v1", Response.of(200, other).with("Docker-Content-Digest", digest.toString()));

    for (String name : List.of("v1", digest.toString())) {
      assertThatThrownBy(() -> repository("app").manifest(name))
          .isInstanceOf(DigestMismatchException.class);
    }
  }

  @Test
  void choosesThePlatformsImagePastAnAttestation() throws IOException {
    Descriptor attestation = entry(Manifest.index(List.of()), "unknown", "unknown");
    Descriptor arm = entry(Manifest.index(List.of()), "arm64", "linux");
    Descriptor amd = entry(sample.manifest(), "amd64", "linux");
    registry.put("app", "all", Manifest.index(List.of(attestation, arm, amd)));
    registry.put("app", "arm", Manifest.index(List.of(attestation, arm)));

    assertThat(repository("app").image("all").manifest().digest()).isEqualTo(amd.digest());
    assertThatThrownBy(() -> repository("app").image("arm"))
        .hasMessageEndingWith("has no image for linux/amd64; it has linux/arm64");
  }

  private static Descriptor entry(Manifest manifest, String architecture, String os) {
    Descriptor plain = manifest.descriptor();
    Platform platform = new Platform(architecture, os, null);
    return new Descriptor(
        plain.mediaType(), plain.digest(), plain.size(), null, platform, Map.of());
  }

  @Test
  void refusesALoneImageForAnotherPlatform() {
    Sample.image(new Platform("arm64", "linux", null)).storeIn(registry, "app", "arm");

    assertThatThrownBy(() -> repository("app").image("arm"))
        .hasMessageContaining("is for linux/arm64");
  }

  @ParameterizedTest
  @ValueSource(strings = {"https://docker.io", "https://registry-1.docker.io"})
  void aMirrorServesPullsWithItsOwnCredentials(String from) throws IOException {
    useTokens();
    sample.storeIn(registry, "hub/library/app", "v1");
    Mirrors mirrors = Mirrors.parse(List.of(from + "/v2=" + server.url("/v2/hub")));
    // Should the mirror be passed over, the request ends at the loopback server as its proxy.
    Map<String, String> proxy = Map.of("https_proxy", server.url(""));
    Registries registries = registries(new Network(mirrors, proxy, List.of(), false, false, BRIEF));

    Image image = registries.open(Reference.parse("app")).image("v1");

    assertThat(image.blobs().read(sample.layer())).isEqualTo(sample.layerBytes());
  }

  @Test
  void offlineNothingIsSent() {
    Registries offline = registries(new Network(Mirrors.NONE, Map.of(), List.of(), true, false));

    assertThatThrownBy(() -> offline.open(Reference.parse(name("app"))).manifest("v1"))
        .hasMessageContaining("--offline");
    assertThatThrownBy(() -> sample.push(offline, name("app:v2")))
        .hasMessageContaining("--offline");
    assertThat(server.requests("")).isEmpty();
  }
}
