package dev.varve.storage.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.InputException;
import dev.varve.format.oci.Digest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReferenceTest {
  @ParameterizedTest
  @CsvSource({
    "ubuntu, docker.io/library/ubuntu:latest",
    "docker.io/ubuntu:24.04, docker.io/library/ubuntu:24.04",
    "index.docker.io/rocm/dev, docker.io/rocm/dev:latest",
    "rocm/dev:7.2, docker.io/rocm/dev:7.2",
    "localhost/a, localhost/a:latest",
    "127.0.0.1:5000/a/b/c:v1, 127.0.0.1:5000/a/b/c:v1"
  })
  void completesNamesAsDockerDoes(String text, String full) {
    assertThat(Reference.parse(text)).hasToString(full).isEqualTo(Reference.parse(full));
  }

  @Test
  void theDigestCountsOverTheTag() {
    Digest digest = Digest.of("x");
    Reference reference = Reference.parse("a.test/b:v1@" + digest);

    assertThat(reference.digest()).contains(digest);
    assertThat(reference).hasToString("a.test/b@" + digest);
    assertThat(reference.withQualifier("v2").digest()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "scratch",
        "Team/a",
        "a.test/B",
        "https://a.test/b",
        "a@sha256:1",
        "a:99999/b"
      })
  void refusesWhatIsNoReference(String text) {
    assertThatThrownBy(() -> Reference.parse(text))
        .isInstanceOf(InputException.class)
        .hasMessageContaining("'" + text + "'");
  }
}
