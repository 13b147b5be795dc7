package dev.varve.storage.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.format.oci.Image;
import dev.varve.format.oci.Manifest;
import dev.varve.storage.net.Http;
import dev.varve.storage.net.Mirrors;
import dev.varve.storage.net.Network;
import dev.varve.storage.net.TransientException;
import dev.varve.testing.TestRegistry;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Against the reference implementation of a registry, with skopeo as a second reader. */
class RegistryIT {
  private final Sample sample = Sample.image();
  private final String prefix = TestRegistry.address() + "/" + UUID.randomUUID() + "/";
  private final List<String> warnings = new CopyOnWriteArrayList<>();
  private Registries registries;

  @BeforeEach
  void connect(@TempDir Path dockerConfig) {
    Network network = new Network(Mirrors.NONE, Map.of(), List.of(), false, false);
    registries =
        new Registries(
            network, Set.of(), Map.of("DOCKER_CONFIG", dockerConfig.toString()), warnings::add);
  }

  private Repository open(String repository) {
    return registries.open(Reference.parse(prefix + repository));
  }

  @Test
  void whatIsPushedComesBackByteForByte() throws IOException {
    assertThat(open("app").manifest("v1")).isEmpty();

    sample.push(registries, prefix + "app:v1", prefix + "app:latest");

    Image image = open("app").image("latest");
    assertThat(image.manifest().bytes()).isEqualTo(sample.manifest().bytes());
    assertThat(image.blobs().read(sample.layer())).isEqualTo(sample.layerBytes());
    Process skopeo =
        new ProcessBuilder(
                "skopeo", "inspect", "--raw", "--tls-verify=false", "docker://" + prefix + "app:v1")
            .start();
    assertThat(skopeo.getInputStream()).hasBinaryContent(sample.manifest().bytes());
    assertThat(warnings).isEmpty();
  }

  @Test
  void saysWhatToDoWhenTlsIsExpectedOfAPlainRegistry() {
    Http http = new Http(new Network(Mirrors.NONE, Map.of(), List.of(), false, false));
    URI secure = URI.create("https://" + TestRegistry.address() + "/v2/");

    assertThatThrownBy(() -> http.send("GET", secure, Map.of()))
        .isNotInstanceOf(TransientException.class)
        .hasMessageContaining("--insecure-registry");
  }

  @Test
  void mountsFromAnotherRepository() throws IOException {
    sample.push(registries, prefix + "cache:v1");
    Optional<Reference> cache = Optional.of(Reference.parse(prefix + "cache"));

    assertThat(open("app").push(sample.layer(), sample, cache, bytes -> {}))
        .isEqualTo(Transfer.MOUNTED);
    assertThat(open("app").push(sample.layer(), sample, cache, bytes -> {}))
        .isEqualTo(Transfer.PRESENT);
  }

  @Test
  void listsReferrersUnderTheFallbackTag() throws IOException {
    List<Manifest> referrers =
        List.of(sample.note("application/x.one"), sample.note("application/x.two"));

    sample.push(registries, prefix + "app:v1");
    for (Manifest referrer : referrers) {
      new Sample(referrer, sample.blobs()).push(registries, prefix + "app:v1");
    }

    Manifest index =
        open("app").manifest("sha256-" + sample.manifest().digest().hex()).orElseThrow();
    assertThat(index.manifests()).isEqualTo(referrers.stream().map(Manifest::descriptor).toList());
  }
}
