package dev.varve.builder.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.FaultyRegistry;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The image key {@code tests}, as far as it needs no ROCm. */
class ImageTestsIT {
  private final Workdir workdir;

  ImageTestsIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
  }

  @ParameterizedTest
  @ValueSource(strings = {"engine", "native"})
  void aTestRunsInTheImageAsItShipsAndLeavesNothingInIt(String runner) throws IOException {
    workdir.environment().put("VARVE_RUNNER", runner);
    String image =
        """
        user: app
        workdir: /home/app/new
        volumes: [/data]
        env: {GREETING: "a 'b' $c"}
        targets: [gfx90a, gfx1100]
        layers:
          - name: app
            runtime: [/etc, /home, /opt/kept]
            run: useradd --create-home --uid 1500 --groups video app && touch /opt/{kept,dropped}
        """;
    workdir.image(image);
    String untested = workdir.build("--runtime").digest();
    workdir.image(
        image
            + """
            tests:
              - name: surroundings
                run: |
                  [[ $(id -un) == app && $(id -Gn) == 'app video' && $HOME == /home/app ]]
                  [[ $PWD == /home/app/new && -d /data && $GREETING == "a 'b' \\$c" ]]
                  [[ $(ls /opt) == kept && $(ls /sys/class/net) != *eth* && ! -e /dev/kfd ]]
                  echo said >/dev/stderr && touch ~/litter
              - name: gpu
                gpu: true
                dispatch: false
                run: |
                  [[ ! -e ~/litter && -w /dev/kfd ]]
                  grep -x "$VARVE_SIMULATED_GPU" /sys/class/kfd/kfd/topology/nodes/1/name
            """);

    Workdir.Outcome tested = workdir.build("--runtime");

    assertThat(tested.digest()).isEqualTo(untested);
    assertThat(tested.json().path("tests").findValuesAsText("gpu"))
        .containsExactly("", "gfx90a", "gfx1100");
    assertThat(tested.json().path("tests").findValuesAsText("outcome")).containsOnly("passed");
  }

  @Test
  void aFailureShowsItsOutputAndWritesNothingAndOnlyAPassIsCached() throws IOException {
    String image =
        """
        layers: [{name: app, run: echo %s >/answer, export: /answer}]
        tests:
          - {name: first, run: test -e /answer}
          - {name: answer, run: "echo looking; grep 42 /answer"}
        """;
    Path file = workdir.image(image.formatted(41));
    try (FaultyRegistry registry = new FaultyRegistry()) {
      Object[] build = {
        "build", file, "--push", registry.address() + "/app", "--export", workdir.path("exported")
      };
      assertThat(workdir.varve(build).failedWith(1))
          .contains(
              "error: the test answer: it ended with the exit code 1\n  | looking",
              "nothing was written");
      assertThat(workdir.varve(build).failedWith(1))
          .contains("running answer")
          .doesNotContain("running first");
      assertThat(registry.manifest("app", "latest")).isEmpty();
      assertThat(workdir.path("exported")).doesNotExist();
    }
    workdir.build("--no-tests").succeeded();

    workdir.image(image.formatted(42));
    assertThat(workdir.build().succeeded().err()).contains("running first", "Tests: 2 passed.");
    workdir.environment().put("DOCKER_HOST", "unix://" + workdir.path("no-engine"));
    workdir.environment().put("VARVE_RUNNER", "engine");
    assertThat(workdir.build("--strict").succeeded().err())
        .contains("Tests: 2 passed.")
        .doesNotContain("running");
  }

  @ParameterizedTest
  @ValueSource(strings = {"engine", "native"})
  void nothingPassesOnNothingOrRunsForEver(String runner) throws IOException {
    workdir.environment().put("VARVE_RUNNER", runner);
    workdir.image(
        """
        targets: [gfx1100]
        layers: []
        tests:
          - {name: idle, run: "true", gpu: true}
          - {name: load, gpu: true}
          - {name: slow, run: "echo begun; sleep 600", timeout: 1s}
        """);

    assertThat(workdir.build().failedWith(1))
        .contains(
            "idle on gfx1100: it dispatched no kernel, as when a program has no code for the GPU",
            "there is no program or library with device code to load",
            "slow: it did not end within 1 s\n  | begun",
            "3 failed tests");
  }

  @Test
  void aFleetTestsInAJobOfItsOwnSoThatTheLastMachineNeedsNoRunner() throws IOException {
    String image =
        "layers: [{name: app, run: touch /app}]\ntests: [{name: there, run: test -e /app}]\n";
    Path file = workdir.image(image);
    try (FaultyRegistry registry = new FaultyRegistry()) {
      String cache = "--cache=" + registry.address() + "/cache";
      for (String job : List.of("app", "image:tests")) {
        assertThat(
                workdir
                    .varve("plan", file, cache, "--github-matrix")
                    .json()
                    .findValuesAsText("layer"))
            .containsExactly(job);
        workdir.varve("build", file, cache, "--only", job).succeeded();
      }

      Workdir last = Workdir.withoutEngine(workdir.path("last"));
      assertThat(
              last.varve("plan", last.image(image), cache, "--github-matrix")
                  .json()
                  .path("include"))
          .isEmpty();
      assertThat(last.build(cache).succeeded().err()).contains("Tests: 1 passed.");
    }
  }
}
