package dev.varve.storage.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.InputException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MirrorsTest {
  private final Mirrors mirrors =
      Mirrors.parse(
          List.of("https://a.test=http://m.test/a/", "https://a.test/rocm/7.1/=file:///srv/rocm"));

  @ParameterizedTest
  @CsvSource({
    "https://a.test/x?v=1, http://m.test/a/x?v=1",
    "https://a.test/rocm/7.1/x, file:///srv/rocm/x",
    "https://a.test/rocm/7.1, file:///srv/rocm",
    "https://a.test/rocm/7.14/x, http://m.test/a/rocm/7.14/x",
    "https://a.test.other.test/x, https://a.test.other.test/x"
  })
  void theLongestPrefixOfWholeSegmentsWins(String original, String mirrored) {
    assertThat(mirrors.apply(original)).isEqualTo(mirrored);
    assertThat(mirrors.revert(mirrored)).isEqualTo(original);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "https://a.test", "a.test=m.test", "=http://m.test"})
  void aRuleIsTwoUrls(String rule) {
    assertThatThrownBy(() -> Mirrors.parse(List.of(rule)))
        .isInstanceOf(InputException.class)
        .hasMessageContaining("FROM=TO");
  }
}
