package dev.varve.builder.slim;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Predicate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Cuts Debian's own ROCm libraries. Set VARVE_STORE to keep their 15 GB between runs. */
@Tag("long")
class RealSlimIT {
  private static final Path RECIPE =
      Path.of("src/test/resources/dev/varve/slim/real/image.yaml").toAbsolutePath();

  private final Workdir workdir;

  RealSlimIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
    workdir.useKeptStoreOr(folder.resolve("store"));
  }

  @Test
  void forkysLibrariesTakeAFifth() throws IOException {
    Map<String, Long> before = cutAndCheck("forky", 2, "");
    Map<String, Long> after = packages("cut");

    Predicate<String> measured = name -> name.matches("libroc(blas|sparse|solver).*");
    assertThat(sum(after, measured)).isLessThanOrEqualTo(sum(before, measured) / 5);
  }

  @Test
  void trixiesRocblasTakesUnder450Megabytes() throws IOException {
    cutAndCheck("trixie", 0, "librccl.so");

    assertThat(sum(packages("cut"), name -> name.startsWith("librocblas"))).isLessThan(450_000_000);
  }

  /** Returns the packages' sizes before the cut. */
  private Map<String, Long> cutAndCheck(String suite, int compressed, String more)
      throws IOException {
    String name = "localhost/varve-slim-test:" + suite;
    Path fat = workdir.path("fat");
    workdir.varve("build", RECIPE, "--base", "bootstrap:" + suite, "--output", fat).succeeded();
    workdir
        .varve("slim", fat, "--targets", "gfx1100", "--output", workdir.path("cut"), "--load", name)
        .succeeded();

    String script =
        "bash /opt/check/check.sh ./libown.so librocblas.so librocsolver.so librocsparse.so "
            + more;
    String printed =
        workdir
            .run(
                "docker", "run", "--rm", "--network=none", "--pull=never", name, "sh", "-c", script)
            .succeeded()
            .out();
    workdir.run("docker", "rmi", name).succeeded();

    assertThat(printed.lines().filter(line -> line.contains(".so")))
        .hasSize(more.isEmpty() ? 4 : 5)
        .allMatch(
            line ->
                line.matches(".*: gfx1100 in ([1-9]\\d*) of \\1 bundles.*; gfx1030 in 0 of .*"));
    assertThat(printed)
        .startsWith("./libown.so: gfx1100 in 2 of 2 bundles, " + compressed)
        .endsWith("linked and called\n");
    return packages("fat");
  }

  private Map<String, Long> packages(String layout) {
    return workdir
        .varve("inspect", workdir.path(layout), "--json")
        .json()
        .get("packages")
        .valueStream()
        .collect(toMap(one -> one.get("name").asText(), one -> one.get("size").asLong()));
  }

  private static long sum(Map<String, Long> sizes, Predicate<String> which) {
    return sizes.keySet().stream().filter(which).mapToLong(sizes::get).sum();
  }
}
