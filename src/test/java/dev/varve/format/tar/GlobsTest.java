package dev.varve.format.tar;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.InputException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GlobsTest {
  @ParameterizedTest
  @CsvSource({
    "/var/log, var/log/apt/term.log, true",
    "var/log, var/logs, false",
    "log, var/log, false",
    "*.a, lib/x.a, false",
    "**/*.a, x.a, true",
    "**/*.a, usr/lib/x.a, true",
    "usr/**/x, usr/x, true",
    "var/log/**, var/log, false",
    "var/log/**, var/log/a/b, true",
    "var/log/*, var/log, false",
    "lib?.so, libä.so, true",
    "gfx[0-9a], gfxa, true",
    "gfx[!0-9], gfx9, false",
    "a[!x]b, a/b, false",
    "a\\*, ab, false",
    "c++.(1), c++.(1), true",
    "/, anything, true"
  })
  void matches(String glob, String name, boolean expected) {
    assertThat(Globs.of(List.of(glob)).matches(Name.of(name))).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "a[", "a[]", "[z-a]", "a\\", "../a"})
  void refusesBadPatterns(String glob) {
    assertThatThrownBy(() -> Globs.of(List.of(glob)))
        .isInstanceOf(InputException.class)
        .hasMessageContaining("'" + glob + "'");
  }
}
