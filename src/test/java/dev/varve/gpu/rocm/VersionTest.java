package dev.varve.gpu.rocm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.InputException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class VersionTest {
  @Test
  void comparesByNumber() {
    assertThat(Version.parse("7.2")).isEqualTo(Version.parse("7.2.0"));
    assertThat(
            Stream.of("6.4.1", "7", "7.2", "7.9.0rc1", "7.14", "10.0", "latest")
                .map(Version::parse))
        .isSorted()
        .doesNotHaveDuplicates();
  }

  @Test
  void dropsOnlyAZeroPatchLevel() {
    assertThat(
            Stream.of("7.2.0", "6.4.1", "7.0.0", "latest").map(Version::parse).map(Version::brief))
        .containsExactly("7.2", "6.4.1", "7.0", "latest");
  }

  @Test
  void refusesOtherText() {
    assertThatThrownBy(() -> Version.parse("7.x"))
        .isInstanceOf(InputException.class)
        .hasMessageContaining("'7.x' is not a version");
  }
}
