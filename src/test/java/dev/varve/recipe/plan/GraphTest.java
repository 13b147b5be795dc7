package dev.varve.recipe.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.InputException;
import dev.varve.recipe.Layer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GraphTest {
  @TempDir Path folder;

  private List<Layer> layers(String yaml) throws IOException {
    return Graphs.of(folder, "layers:\n" + yaml).layers();
  }

  private static List<String> names(List<Node> nodes) {
    return nodes.stream().map(Node::name).toList();
  }

  @Test
  void packageLayersAreChainedAndComeFirst() throws IOException {
    Graph graph =
        Graph.of(
            layers(
                """
        - {name: tools, packages: [gcc], needs: []}
        - {name: dnn, run: make, needs: [tools]}
        - {name: mkl, packages: [mkl], needs: []}
        - {name: app, run: make}
        """));

    assertThat(names(graph.nodes())).containsExactly("tools", "mkl", "dnn", "app");
    assertThat(graph.node("mkl").sees()).containsExactly("tools");
    assertThat(graph.node("dnn").sees()).containsExactly("tools");
    assertThat(graph.node("app").sees()).containsExactly("tools", "mkl", "dnn");
  }

  @Test
  void aBuildOnlyNeedIsSeenByItsUserAloneAndDoesNotShip() throws IOException {
    Graph graph =
        Graph.of(
            layers(
                """
        - {name: generator, run: make, needs: []}
        - {name: library, run: make, needs: [], build-needs: [generator]}
        - {name: app, run: make}
        """));

    assertThat(names(graph.shipped())).containsExactly("library", "app");
    assertThat(graph.node("library").sees()).containsExactly("generator");
    assertThat(graph.node("app").sees()).containsExactly("library");
    assertThat(names(graph.upTo(List.of("app")))).containsExactly("generator", "library", "app");
  }

  @Test
  void buildPackagesBranchAboveTheLastPackageLayerOfTheirUser() throws IOException {
    Graph graph =
        Graph.of(
            layers(
                """
        - {name: tools, packages: [gcc]}
        - {name: mkl, packages: [mkl]}
        - {name: mpi, run: make, needs: [tools], build-packages: [flex]}
        """));

    assertThat(graph.node("mpi").sees()).containsExactly("tools", "mpi:build");
    assertThat(graph.node("mpi:build").sees()).containsExactly("tools");
    assertThat(names(graph.shipped())).containsExactly("tools", "mkl", "mpi");
  }

  @Test
  void aBuildOnlyPackageLayerLeavesTheChain() throws IOException {
    Graph graph =
        Graph.of(
            layers(
                """
        - {name: compiler, packages: [gcc], needs: []}
        - {name: runtime, packages: [libgomp1], needs: []}
        - {name: app, run: make, needs: [runtime], build-needs: [compiler]}
        """));

    assertThat(graph.node("runtime").sees()).isEmpty();
    assertThat(graph.node("app").sees()).containsExactly("runtime", "compiler");
  }

  @Test
  void shippedPackagesMayNotLieOnBuildOnlyOnes() {
    assertThatThrownBy(
            () -> Graph.of(layers("- {name: both, packages: [a], build-packages: [b]}\n")))
        .isInstanceOf(InputException.class)
        .hasMessageContainingAll("image.yaml:3", "both:build");
  }

  @Test
  void aCycleIsNamedWithItsPlace() {
    assertThatThrownBy(
            () -> Graph.of(layers("- {name: a, run: x, needs: [b]}\n- {name: b, run: x}\n")))
        .isInstanceOf(InputException.class)
        .hasMessageContainingAll("image.yaml:3", "a -> b -> a");
  }

  @Test
  void aRuntimeImageInstallsItsChainAnewFromTheFirstLayerThatSlims() throws IOException {
    Graph graph =
        Graph.ofRuntime(
            layers(
                """
        - {name: certificates, packages: [ca-certificates]}
        - {name: tools, packages: [gcc], runtime: []}
        - {name: hip, packages: {install: [hipcc], runtime: [libamdhip64-5]}}
        - {name: app, run: make}
        """));

    assertThat(names(graph.shipped())).containsExactly("certificates", "hip:runtime", "app");
    assertThat(graph.node("hip:runtime").sees()).containsExactly("certificates");
    assertThat(graph.node("hip:runtime").packages().orElseThrow().install())
        .containsExactly("libamdhip64-5");
    assertThat(graph.node("app").sees()).containsExactly("certificates", "tools", "hip");
    assertThat(graph.sees("app", "hip:runtime")).isTrue();
  }

  @Test
  void onlyALayerInLineWithAllOthersMayChangeTheDatabaseUndeclared() throws IOException {
    Graph graph =
        Graph.of(
            layers(
                """
        - {name: first, run: x}
        - {name: left, run: x, needs: [first]}
        - {name: right, run: x, needs: [first], packages: []}
        """));

    assertThat(graph.offChainBeside(graph.node("first"))).isEmpty();
    assertThat(graph.offChainBeside(graph.node("right"))).isEmpty();
    assertThat(graph.offChainBeside(graph.node("left"))).contains("right");
  }

  @Test
  void buildOnlyInstallsThatNoLayerSeesTogetherStandApart() throws IOException {
    Graph graph =
        Graph.of(
            Graphs.of(
                    folder,
                    """
        layers:
          - {name: docs, ship: false, needs: [], packages: [doxygen]}
          - {name: manual, ship: false, needs: [docs], run: doxygen, export: html}
          - {name: hip, packages: [hipcc]}
          - {name: tools, packages: [cmake]}
          - {name: app, build-needs: [tools], run: make}
          - {name: late, sources: [{layer: manual}], packages: [less]}
        """)
                .layers());

    assertThat(graph.node("docs").sees()).isEmpty();
    assertThat(graph.node("manual").sees()).containsExactly("docs");
    assertThat(graph.node("app").sees()).containsExactly("hip", "tools");
    assertThat(graph.node("late").needs()).contains("manual");
    assertThat(graph.node("late").sees()).containsExactly("hip", "app");
  }
}
