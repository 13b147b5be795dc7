package dev.varve.recipe.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.recipe.Recipe;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EnvironmentTest {
  @TempDir Path folder;

  @Test
  void searchPathsGrowAtTheFrontWithNoEmptyOrRepeatedElement() throws IOException {
    Recipe recipe =
        Graphs.of(
            folder,
            """
        paths: {PATH: [/app]}
        layers:
          - {name: a, run: x, paths: {PATH: [/a, /bin], LD_LIBRARY_PATH: [/a/lib]}}
        """);

    assertThat(
            Environment.ofImage(
                Map.of("PATH", "/usr/bin::/bin"), Graph.of(recipe.layers()), recipe, false))
        .containsEntry("PATH", "/app:/a:/bin:/usr/bin")
        .containsEntry("LD_LIBRARY_PATH", "/a/lib");
  }

  @Test
  void targetsReachHipStepsAndTheImageAlone() throws IOException {
    Recipe recipe =
        Graphs.of(
            folder,
            """
        targets: gfx1100, gfx90a
        layers:
          - {name: hip, run: x, hip: true, build-env: {ONCE: 1}}
          - {name: host, run: x}
        """);
    Graph graph = Graph.of(recipe.layers());
    String targets = recipe.targets().join(";");

    assertThat(Environment.ofStep(Map.of(), graph.node("hip"), graph, recipe.settings()))
        .containsEntry("GPU_TARGETS", targets)
        .containsEntry("ONCE", "1");
    assertThat(Environment.ofStep(Map.of(), graph.node("host"), graph, recipe.settings()))
        .doesNotContainKeys("GPU_TARGETS", "ONCE");
    assertThat(Environment.ofImage(Map.of(), graph, recipe, false))
        .containsEntry("PYTORCH_ROCM_ARCH", targets)
        .doesNotContainKeys("ONCE", "SOURCE_DATE_EPOCH");
  }
}
