package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The layer keys {@code gpu} and {@code include}, as far as they need no ROCm. */
class SimulatedStepsIT {
  private final Workdir workdir;

  SimulatedStepsIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
  }

  @ParameterizedTest
  @ValueSource(strings = {"engine", "native"})
  void aStepSeesEachOfItsGpusAndShipsOnlyWhatItIncludes(String runner) throws IOException {
    workdir.environment().put("VARVE_RUNNER", runner);
    workdir.image(
        """
        targets: [gfx1100, "gfx90a:xnack+"]
        layers:
          - name: app
            gpu: simulated
            include: [/lib/seen/*.txt]
            run: |
              see() { echo "$(cat /sys/class/kfd/kfd/topology/nodes/1/name) ${HSA_XNACK-unset}"; }
              mkdir /opt/seen-1 && ln -s /opt/seen-1 /lib/seen
              { see; for gpu in $VARVE_SIMULATED_GPUS; do varve_on_gpu "$gpu" see; done; see; } >/lib/seen/gpus.txt
              touch /lib/seen/tuning /opt/tuning "$MIOPEN_USER_DB_PATH/tuning"
              rm /etc/debian_version
            check: test -w /dev/kfd
        tests:
          - name: files
            run: |
              [[ $(paste -sd , /lib/seen/gpus.txt) == 'gfx90a 1,gfx90a 1,gfx1100 unset,gfx90a 1' ]]
              [[ $(ls /lib/seen) == gpus.txt && ! -e /opt/tuning && ! -e /etc/debian_version && -L /lib ]]
              [[ ! -e /dev/kfd && ! ${LD_PRELOAD-} && ! ${MIOPEN_USER_DB_PATH-} ]]
        """);

    assertThat(workdir.build("--strict").json().path("tests").findValuesAsText("outcome"))
        .containsExactly("passed");
  }

  @Test
  void aFailureNamesTheSimulationAndTheGpusThatThereAre() throws IOException {
    workdir.image("layers: [{name: app, gpu: {targets: gfx942}, run: varve_on_gpu gfx90a true}]");

    assertThat(workdir.build().failedWith(1))
        .contains(
            "gfx90a is not among this layer's simulated GPUs, which are: gfx942",
            "exit code 1, on a simulated GPU, which computes nothing");
  }

  @Test
  void aLayerWithNoTargetsHasNoGpuToSimulate() throws IOException {
    workdir.image("layers: [{name: app, gpu: simulated, run: ':'}]");

    assertThat(workdir.build().failedWith(2)).contains("there is no GPU to simulate");
  }

  @Test
  void anIncludeThatMatchesNothingIsAFinding() throws IOException {
    workdir.image("layers: [{name: app, include: [/opt/ap], run: touch /opt/app}]");

    assertThat(workdir.build("--strict").failedWith(1))
        .contains("the include pattern '/opt/ap' matches none of the files that app writes");
  }

  @Test
  void aShellSeesTheLayersGpusUnlessItIsGivenAnother() throws IOException {
    Path file =
        workdir.image("layers: [{name: app, gpu: {targets: 'gfx90a:xnack+ gfx942'}, run: ':'}]");
    String show = "echo $VARVE_SIMULATED_GPU ${HSA_XNACK-unset} $LD_PRELOAD";

    assertThat(shell(file, "app", "--", "bash", "-c", "varve_on_gpu gfx942 bash -c '" + show + "'"))
        .isEqualTo("gfx942 unset /varve/test/driver.so");
    assertThat(shell(file, "app", "--gpu", "gfx1100", "--", "bash", "-c", show))
        .isEqualTo("gfx1100 unset /varve/test/driver.so");
  }

  private String shell(Object... arguments) throws IOException {
    Object[] line = Stream.concat(Stream.of("shell"), Stream.of(arguments)).toArray();
    return workdir.run(workdir.process(List.of(), line)).succeeded().out().strip();
  }

  @Test
  void includeCannotGoWithAnInstall() throws IOException {
    workdir.image("layers: [{name: app, include: [/usr], run: echo >>/var/lib/dpkg/status}]");

    assertThat(workdir.build().failedWith(1)).contains("it installs packages and has 'include'");
  }
}
