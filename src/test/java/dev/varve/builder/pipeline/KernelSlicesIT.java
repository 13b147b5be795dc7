package dev.varve.builder.pipeline;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.FaultyRegistry;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which kernel files a step sees and an image ships. */
class KernelSlicesIT {
  private static final String KERNELS =
      """
        - name: kernels
          run: |
            mkdir -p /k/rocblas/library /k/miopen/db
            touch /k/rocblas/library/lazy_gfx{90a,1030,1100}.dat /k/miopen/db/gfx{908,90a}{,_metadata}.tn.model
      """;

  @TempDir Path folder;

  @Test
  void aHipStepSeesItsTargetsAndTheKeptOnesWhateverTheStoreHolds() throws IOException {
    String yaml =
        "targets: [gfx1100]\nkeep-targets: [gfx1030]\nlayers:\n"
            + KERNELS
            + "  - {name: app, hip: true, run: ls /k/rocblas/library >/seen}\n";
    Workdir warm = Workdir.in(folder.resolve("warm"));
    Workdir fresh = Workdir.in(folder.resolve("fresh"));
    Path file = warm.image(yaml);
    fresh.image(yaml);
    try (FaultyRegistry registry = new FaultyRegistry()) {
      String cache = registry.address() + "/cache";
      warm.varve("build", file, "--only", "kernels", "--cache", cache).succeeded();

      assertThat(warm.inImage("cat /seen")).isEqualTo("lazy_gfx1030.dat\nlazy_gfx1100.dat\n");
      assertThat(fresh.build("--cache", cache).digest()).isEqualTo(warm.build().digest());
    }
    warm.image(yaml.replace("[gfx1030]", "[]"));
    assertThat(warm.inImage("cat /seen")).isEqualTo("lazy_gfx1100.dat\n");
  }

  @Test
  void theOverriddenGpusKernelsShip() throws IOException {
    Workdir workdir = Workdir.in(folder);
    workdir.image(
        "targets: [gfx1031]\nenv: {HSA_OVERRIDE_GFX_VERSION: 10.3.0}\nlayers:\n" + KERNELS);

    assertThat(workdir.inImage("ls /k/rocblas/library")).isEqualTo("lazy_gfx1030.dat\n");
    workdir.build("--strict").succeeded();
  }

  @Test
  void miopensDefaultModelShipsForEveryGpu() throws IOException {
    Workdir workdir = Workdir.in(folder);
    workdir.image("targets: [gfx1100]\nlayers:\n" + KERNELS);

    assertThat(workdir.inImage("ls /k/miopen/db"))
        .isEqualTo("gfx908.tn.model\ngfx908_metadata.tn.model\n");
  }

  @Test
  void blobsPastDockersLimitAreMerged() throws IOException {
    Workdir workdir = Workdir.in(folder);
    workdir.image(
        "layers: [{name: many, run: 'mkdir /f && for i in {1..130}; do printf %4000d $i >/f/$i; done'}]");

    workdir.build("--max-layer-size", "8kB").succeeded();

    assertThat(workdir.built().manifest().layers()).hasSize(125);
    assertThat(workdir.entries("many").stream().filter(entry -> entry.size() == 4000)).hasSize(130);
  }

  @Test
  void layersPastDockersLimitAreRefusedBeforeAnyStep() throws IOException {
    Workdir workdir = Workdir.withoutEngine(folder);
    workdir.image(
        "layers:\n"
            + IntStream.range(0, 125)
                .mapToObj(i -> "  - {name: l" + i + ", needs: [], run: touch /" + i + "}\n")
                .collect(joining()));

    assertThat(workdir.build().failedWith(2)).contains("Docker pulls at most 125");
  }
}
