package dev.varve.sandbox.imagetest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.Varve;
import dev.varve.format.tar.Entry;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Steps on a simulated GPU, with Debian's ROCm 7.2. Set VARVE_STORE to keep its 3 GB between runs.
 */
@Tag("long")
class WarmUpIT {
  private static final String IMAGE =
      """
      base: {bootstrap: forky}
      targets: [gfx90a, gfx1100]
      accounts: [app]
      user: app
      # Debian's MIOpen lacks these kernels' sources.
      env: {MIOPEN_DEBUG_CONV_WINOGRAD: 0}
      tests:
        - name: compiles-nothing
          gpu: true
          run: |
            mkdir ~/compiled
            MIOPEN_CUSTOM_CACHE_DIR=~/compiled ROCFFT_RTC_CACHE_PATH=~/compiled/rocfft app
            ! grep -rl gfx ~/compiled
      layers:
        - name: rocm
          packages:
            install: [g++, hipcc, libamdhip64-dev, librocfft-dev, libmiopen-dev]
            repositories: [{suite: sid, priority: 400}, {suite: experimental, priority: 500}]
        - name: app
          sources: [first-calls.cpp]
          run: g++ -D__HIP_PLATFORM_AMD__ first-calls.cpp -lamdhip64 -lMIOpen -lrocfft -o /usr/bin/app
      """;

  // Static, so that the tests share ROCm's layer.
  @TempDir private static Path store;

  private final Workdir workdir;

  WarmUpIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
    workdir.environment().put("VARVE_RUNNER", "native");
    workdir.useKeptStoreOr(store);
    workdir.write("first-calls.cpp", Varve.resource(WarmUpIT.class, "first-calls.cpp"));
  }

  private Workdir.Outcome build(String script, Object... options) throws IOException {
    workdir.write(
        "image.yaml", IMAGE + "  - {uses: warm-up, with: {script: '%s'}}\n".formatted(script));
    return workdir.build(options);
  }

  @Test
  void theImagesUserCompilesNothingAndOnlyKernelsShipAndAlwaysTheSameBytes() throws IOException {
    Workdir.Outcome first = build("app").succeeded();

    assertThat(first.json().path("tests").findValuesAsText("outcome"))
        .containsExactly("passed", "passed");
    assertThat(workdir.entries("warm-up"))
        .filteredOn(entry -> entry.type() != Entry.Type.DIRECTORY)
        .map(entry -> entry.name().text())
        .containsExactlyInAnyOrder(
            "usr/share/miopen/db/gfx90a.kdb",
            "usr/share/miopen/db/gfx1100.kdb",
            "usr/lib/x86_64-linux-gnu/rocfft/rocfft_kernel_cache.db");
    assertThat(build("app; date >/root/tuning").digest()).isEqualTo(first.digest());
  }

  @Test
  void aScriptThatCallsNeitherLibraryWarnsAndLeavesThemToCompile() throws IOException {
    assertThat(build("true").failedWith(1))
        .contains("compiled nothing for this script on gfx1100", "compiled/rocfft", ".ukdb");
  }

  @Test
  void aCompilerFindsEachGpuAndTheCompileCacheKeepsThemApart() throws IOException {
    workdir.write(
        "image.yaml",
        IMAGE
            + """
              - name: native
                gpu: simulated
                ccache: true
                build-packages: [ccache]
                run: |
                  printf '#include <hip/hip_runtime.h>\\n__global__ void kernel() {}\\n' >k.hip
                  for gpu in $VARVE_SIMULATED_GPUS $VARVE_SIMULATED_GPUS; do
                    varve_on_gpu $gpu ccache hipcc --offload-arch=native -c k.hip
                    grep -ao 'amdhsa--gfx[0-9a-f]*' k.o | sort -u >>/found
                  done
                  [[ $(paste -sd , /found) == amdhsa--gfx90a,amdhsa--gfx1100,amdhsa--gfx90a,amdhsa--gfx1100 ]]
            """);

    assertThat(workdir.build("--no-tests").built()).contains("native");
  }
}
