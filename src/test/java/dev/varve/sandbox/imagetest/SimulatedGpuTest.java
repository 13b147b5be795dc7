package dev.varve.sandbox.imagetest;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.gpu.rocm.Target;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SimulatedGpuTest {
  /** The runtime tells the two by the revision among the capabilities, which is 0 for strict. */
  @ParameterizedTest
  @CsvSource({"gfx1250, 1,", "gfx12-5-generic, 1,", "gfx1250-strict, 0, 0"})
  void tellsTheSteppingsOfGfx1250Apart(String target, int revision, @Nullable String disabled) {
    SimulatedGpu gpu = new SimulatedGpu(Target.parse(target));
    String properties =
        requireNonNull(gpu.files().get("sys/class/kfd/kfd/topology/nodes/1/properties"));
    int capabilities = Integer.parseInt(properties.replaceFirst("(?s).*capability (\\d+).*", "$1"));

    assertThat(properties).contains("gfx_target_version 120500");
    assertThat((capabilities >> 22) & 15).isEqualTo(revision);
    assertThat(gpu.variables().get("HSA_DISABLE_GFX12_STRICT")).isEqualTo(disabled);
  }
}
