package dev.varve.builder.instruction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Seeds;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random Dockerfiles give the files and the configuration that a real BuildKit gives, on both
 * runners.
 */
@Tag("long")
class BuildKitParityIT {
  private static final String SCRIPT = Path.of("scripts/docker28").toAbsolutePath().toString();
  private static Path engine;
  private static BuildKitJudge judge;
  private static int built;
  private static int tried;

  @BeforeAll
  static void startBuildKit(@TempDir Path folder) throws IOException {
    Workdir workdir = Workdir.in(folder);
    engine = Files.createTempDirectory(Path.of("/tmp"), "engine");
    judge =
        new BuildKitJudge(workdir, workdir.run(SCRIPT, "start", engine).succeeded().out().strip());
  }

  @AfterAll
  static void stopBuildKit() throws IOException {
    judge.workdir().run(SCRIPT, "stop", engine).succeeded();
    judge.workdir().run("rm", "-rf", "--one-file-system", engine);
    System.out.printf("BuildKit built %d of %d Dockerfiles%n", built, tried);
    assertThat(built).as("Dockerfiles that BuildKit built").isGreaterThanOrEqualTo(tried / 2);
  }

  static LongStream seeds() {
    return Seeds.range("1-200");
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aRandomDockerfile(long seed) throws IOException {
    RandomDockerfile file = new RandomDockerfile(seed);
    BuildKitJudge.Verdict verdict =
        judge.compare(file.writeTo(judge.workdir(), "context" + seed), List.of("native", "engine"));
    tried++;
    built += verdict.built() ? 1 : 0;
    assertThat(verdict.differences()).as("seed %d:%n%s", seed, file.text()).isEmpty();
  }
}
