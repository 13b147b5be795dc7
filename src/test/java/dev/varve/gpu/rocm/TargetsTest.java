package dev.varve.gpu.rocm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.InputException;
import dev.varve.format.oci.Json;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TargetsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          gfx1100;GFX90A, gfx1030  gfx1100; | gfx90a gfx1030 gfx1100
          gfx90a:XNACK+:sramecc-            | gfx90a:sramecc-:xnack+
          gfx90a:xnack-,gfx90a:xnack+       | gfx90a:xnack+ gfx90a:xnack-
          gfx110X-all                       | gfx1100 gfx1101 gfx1102 gfx1103
          gfx110X-dgpu gfx120X              | gfx1100 gfx1101 gfx1102 gfx1200 gfx1201
          gfx94X-dcgpu gfx950-dcgpu         | gfx942 gfx950
          gfx125X-dcgpu                     | gfx1250 gfx1250-strict
          gfx125X-all gfx12-5-generic       | gfx12-5-generic gfx1250 gfx1250-strict
          gfx12XX GFX1250-Strict:xnack-     | gfx1200 gfx1201 gfx1250-strict:xnack-
          gfx11-generic gfx10-3-generic     | gfx10-3-generic gfx11-generic
          amdgcnspirv gfx1350               | gfx1350 amdgcnspirv
          """)
  void readsEverySpellingIntoOne(String text, String canonical) {
    assertThat(Targets.parse(text).join(" ")).isEqualTo(canonical);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          native               | name the GPUs
          sm_80                | is not a GPU target
          gfx110               | is not a GPU target
          gfx90a:xnack         | is not a feature
          gfx90a:xnack+:xnack- | sets xnack twice
          gfx90a gfx90a:xnack+ | cannot be compiled together
          gfx190X-all          | name them one by one
          """)
  void refusesWhatNoCompilerWouldTake(String text, String message) {
    assertThatThrownBy(() -> Targets.parse(text))
        .isInstanceOf(InputException.class)
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @CsvSource({
    "gfx90a, gfx90a:xnack+, true",
    "gfx90a:xnack+, gfx90a, false",
    "gfx90a:xnack+, gfx90a:xnack-, false",
    "gfx90a:xnack+, gfx90a:sramecc-:xnack+, true",
    "gfx90a:xnack+;gfx90a:xnack-, gfx90a, true",
    "gfx11-generic, gfx1151, true",
    "gfx9-generic, gfx90a, false",
    "gfx12-generic, gfx1250, false",
    "gfx12-5-generic, gfx1250, true",
    "gfx12-5-generic, gfx1251, true",
    "gfx1250, gfx1250-strict, false",
    "gfx1250-strict, gfx1250, false",
    "gfx1100, gfx11-generic, false",
    "gfx1100, gfx1101, false"
  })
  void followsTheRulesOfTargetIds(String built, String wanted, boolean covered) {
    assertThat(Targets.parse(built).cover(Target.parse(wanted))).isEqualTo(covered);
  }

  @Test
  void groupsFamiliesOldestFirst() {
    assertThat(Targets.parse("gfx1100 gfx942 gfx1030 gfx90a").byFamily())
        .hasToString("{gfx9=gfx90a, gfx942, gfx10=gfx1030, gfx11=gfx1100}");
  }

  @Test
  void namesTheDevicesThatPackagesAreMadeFor() {
    assertThat(
            Targets.parse("gfx90a:xnack+ gfx12-generic gfx1201 gfx125X-all amdgcnspirv").devices())
        .containsExactly("gfx90a", "gfx1200", "gfx1201", "gfx1250");
  }

  @Test
  void notesUnofficialTargets() {
    assertThat(Targets.parse("gfx1100 gfx90a:xnack+").notes()).isEmpty();
    assertThat(Targets.parse("gfx1100 gfx1151").notes())
        .singleElement()
        .asString()
        .contains("gfx1151");
  }

  @Test
  void survivesJson() {
    Targets targets = Targets.parse("gfx1100 gfx90a:xnack+");
    assertThat(Json.read(Json.bytes(targets), Targets.class, "targets")).isEqualTo(targets);
  }
}
