package dev.varve.gpu.rocm;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GfxOverrideTest {
  @ParameterizedTest
  @CsvSource({
    "HSA_OVERRIDE_GFX_VERSION, 10.3.0, gfx1030",
    "HSA_OVERRIDE_GFX_VERSION, 9.0.10, gfx90a",
    "HSA_OVERRIDE_GFX_VERSION_1, 11.0.0, gfx1031;gfx1100",
    "HSA_OVERRIDE_GFX_VERSION, gfx1030, gfx1031",
    "HSA_OVERRIDE_GFX_VERSION, '', gfx1031"
  })
  void namesTheGpuWhoseKernelsAreLoaded(String variable, String value, String loaded) {
    assertThat(GfxOverride.effective(Targets.parse("gfx1031"), Map.of(variable, value)))
        .isEqualTo(Targets.parse(loaded));
  }
}
