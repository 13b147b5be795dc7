package dev.varve.sandbox.docker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EndpointTest {
  @TempDir Path home;

  @ParameterizedTest
  @CsvSource({
    "unix:///a b/sock, unix:///a b/sock",
    "tcp://127.0.0.1:99/, tcp://127.0.0.1:99",
    "tcp://[::1], tcp://[::1]:2375",
    "localhost:99, tcp://localhost:99"
  })
  void readsDockerHost(String host, String address) throws IOException {
    assertThat(named(Map.of("DOCKER_HOST", host)).orElseThrow()).hasToString(address);
  }

  @ParameterizedTest
  @CsvSource({"ssh://me@box, ssh -NL", "npipe:////./pipe/x, expected unix://", "/run/x, expected"})
  void explainsAnAddressThatItCannotUse(String host, String advice) {
    assertThatThrownBy(() -> named(Map.of("DOCKER_HOST", host)))
        .isInstanceOf(VarveException.class)
        .hasMessageContainingAll(host, advice);
  }

  @Test
  void neverFallsBackFromTlsToPlainHttp() {
    assertThatThrownBy(() -> named(Map.of("DOCKER_HOST", "tcp://box", "DOCKER_TLS_VERIFY", "1")))
        .hasMessageContainingAll("ca.pem", home.toString());
  }

  @Test
  void theHostBeatsTheContextVariableWhichBeatsTheConfiguration() throws IOException {
    assertThat(named(Map.of("DOCKER_HOST", ""))).isEmpty();
    context("one");
    context("two");
    Files.writeString(home.resolve(".docker/config.json"), "{\"currentContext\": \"one\"}");

    assertThat(named(Map.of()).orElseThrow()).hasToString("unix:///one");
    assertThat(named(Map.of("DOCKER_CONTEXT", "two")).orElseThrow()).hasToString("unix:///two");
    assertThat(named(Map.of("DOCKER_CONTEXT", "two", "DOCKER_HOST", "unix:///x")).orElseThrow())
        .hasToString("unix:///x");
    assertThat(named(Map.of("DOCKER_CONTEXT", "default"))).isEmpty();
    assertThatThrownBy(() -> named(Map.of("DOCKER_CONTEXT", "three")))
        .hasMessageContainingAll("'three'", "docker context ls");
  }

  private void context(String name) throws IOException {
    Path meta = home.resolve(".docker/contexts/meta").resolve(Digest.of(name).hex());
    Files.writeString(
        Files.createDirectories(meta).resolve("meta.json"),
        "{\"Endpoints\": {\"docker\": {\"Host\": \"unix:///" + name + "\"}}}");
  }

  private Optional<Endpoint> named(Map<String, String> variables) throws IOException {
    Map<String, String> environment = new HashMap<>(variables);
    environment.put("HOME", home.toString());
    return Endpoint.named(environment);
  }
}
