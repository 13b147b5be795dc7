package dev.varve.storage.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoginTest extends RegistryFixture {
  @Test
  void pushesAndPullsWithAPassword() throws IOException {
    registry.requirePassword("me", "pä:ss");
    logIn(registry.address(), "me:pä:ss");

    sample.push(registries(), name("app:v1"));

    assertThat(repository("app").read(sample.layer())).isEqualTo(sample.layerBytes());
  }

  @Test
  void tradesAnIdentityTokenForATokenOnce() throws IOException {
    registry.requireToken("nobody", "a+b&c");
    logIn(registry.address(), "<token>:a+b&c");

    sample.push(registries(), name("app:v1"));

    assertThat(server.requests("POST /token")).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void wrongCredentialsFailSoonAndClearly(boolean tokens) throws IOException {
    registry.requirePassword("me", "secret");
    if (tokens) {
      registry.requireToken("me", "secret");
    }
    logIn(registry.address(), "me:hunter2");

    assertThatThrownBy(
            () -> repository("app").push(sample.layer(), sample, Optional.empty(), bytes -> {}))
        .hasMessageContainingAll(
            "401", "config.json are wrong", "docker login " + registry.address())
        .hasMessageNotContaining("hunter2");
    assertThat(server.requests("")).hasSize(2);
  }

  @Test
  void saysThatThereAreNoCredentials() {
    registry.requireToken("me", "secret");

    assertThatThrownBy(() -> repository("app").manifest("v1"))
        .hasMessageContaining(folder.resolve("config.json") + " has no credentials");
  }

  @Test
  void aBrokenConfigurationIsNamedAndNotQuoted() throws IOException {
    useTokens();
    Files.writeString(folder.resolve("config.json"), "{\"auths\": hunter2");

    assertThatThrownBy(() -> repository("app").manifest("v1"))
        .hasMessageContaining("config.json cannot be read")
        .hasNoCause();
  }

  @Test
  void aMissingHelperIsWarnedOfOnce() throws IOException {
    registry.requirePassword("me", "secret");
    configure(Map.of("credsStore", "varve-absent"));

    assertThatThrownBy(() -> repository("app").manifest("v1")).hasMessageContaining("401");
    assertThat(warnings).singleElement().asString().contains("docker-credential-varve-absent");
  }
}
