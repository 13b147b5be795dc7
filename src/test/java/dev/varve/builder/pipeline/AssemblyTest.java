package dev.varve.builder.pipeline;

import static dev.varve.builder.pipeline.MemoryBuilds.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.inspect.check.Finding;
import dev.varve.storage.progress.Event;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** How layers that were built apart become one image. */
class AssemblyTest extends OnMemoryRunner {

  @Test
  void layersStackInTheirOrderWithTheirDeletionsAndBuildOnlyOnesStayOut() throws IOException {
    BuildResult result =
        builds.build(
"""
layers:
  - {name: tool, needs: [], ship: false, run: echo tool >/tool}
  - {name: app, needs: [], build-needs: [tool], run: cat /tool >/app && rm /etc/motd}
""");

    assertThat(run(result, "test ! -e /tool && test ! -e /etc/motd && test ! -e /src && cat /app"))
        .isEqualTo("tool");
  }

  @Test
  void siblingsMayNotWriteOnePathDifferently() {
    assertThatThrownBy(
            () ->
                builds.build(
                    "layers: [{name: one, needs: [], run: echo 1 >/file}, {name: two, needs: [], run: echo 2 >/file}]"))
        .hasMessageContainingAll("/file", "one", "two");
  }

  @Test
  void theLinkerCacheKnowsEveryLibraryAndTakesASandboxOnlyIfNoStepSawThemAll() throws IOException {
    String yaml =
        "layers: [{name: a, needs: [], run: echo >/a.so}, {name: b, needs: [%s], run: echo >/b.so}]";

    assertThat(run(builds.build(yaml.formatted("a")), "cat /etc/ld.so.cache"))
        .isEqualTo("/a.so /b.so");
    assertThat(builds.runner.started()).isEqualTo(2);
    assertThat(run(builds.build(yaml.formatted("").replace(".so", "2.so")), "cat /etc/ld.so.cache"))
        .isEqualTo("/a2.so /b2.so");
    assertThat(builds.runner.started()).isEqualTo(5);
  }

  @Test
  void onlyTheTargetsKernelsShipAndAnotherTargetRunsNoStep() throws IOException {
    String yaml =
"""
targets: %s
layers:
  - name: blas
    run: |
      mkdir /rocblas /rocblas/library
      echo a >/rocblas/library/Kernels.so-000-gfx90a.hsaco
      echo b >/rocblas/library/Kernels.so-000-gfx1100.hsaco
""";
    String script =
        "test ! -e /rocblas/library/Kernels.so-000-%s.hsaco && cat /rocblas/library/Kernels.so-000-%s.hsaco";

    assertThat(run(builds.build(yaml.formatted("gfx90a")), script.formatted("gfx1100", "gfx90a")))
        .isEqualTo("a");
    assertThat(run(builds.build(yaml.formatted("gfx1100")), script.formatted("gfx90a", "gfx1100")))
        .isEqualTo("b");
    assertThat(builds.runner.started()).isOne();
  }

  @Test
  void aFailedBuildNamesTheLibraryThatLacksItsGpu() {
    String yaml =
"""
targets: gfx1201
layers:
  - {name: blas, run: mkdir /rocblas /rocblas/library && echo >/rocblas/library/lazy_gfx90a.dat}
  - {name: app, run: exit 2}
""";

    assertThatThrownBy(() -> builds.build(yaml)).hasMessageContaining("app failed");
    assertThat(builds.events)
        .filteredOn(Event.Warning.class::isInstance)
        .singleElement()
        .asString()
        .contains("rocBLAS has no kernels for gfx1201", "gfx90a");
  }

  @Test
  void aRuntimeImageKeepsWhatItsPatternsMatchAndIsChecked() throws IOException {
    builds.runtime = true;
    BuildResult result =
        builds.build(
            "layers: [{name: app, runtime: [/program, /link], run: echo yes >/program && echo >/header && ln -s header /link}]");

    assertThat(run(result, "test ! -e /header && cat /program")).isEqualTo("yes");
    assertThat(result.judgement().findings()).map(Finding::subject).containsExactly("/link");
  }
}
