package dev.varve.sandbox.imagetest;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.gpu.rocm.Targets;
import dev.varve.testing.TestRegistry;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The load test on each ROCm that Debian has. Set VARVE_STORE to keep their 30 GB between runs. */
@Tag("long")
class RealLoadTestIT {
  private static final String RDNA_AND_CDNA = "gfx90a,gfx1100";
  private static final String LIBRARIES = "/usr/lib/x86_64-linux-gnu/";

  private static final Map<String, String> RELEASES =
      Map.of(
          "5.7",
          """
          base: {bootstrap: trixie}
          layers:
            - {name: hip, packages: [cmake, g++, hipcc, libamdhip64-dev, make]}
            - {name: rocm, packages: [rocminfo, librocblas0, librocsparse0, librocfft0]}
          """,
          "6.4",
          """
          base: {bootstrap: forky}
          layers:
            - {name: rocm, packages: [rocminfo, libamdhip64-6, libhiprtc6, librocblas4, librocsparse1, librocfft0]}
          """,
          "7.2",
          """
          base: {bootstrap: forky}
          layers:
            - name: rocm
              packages:
                install: [g++, hipcc, libamdhip64-dev, rocminfo, librocblas-dev, librocsparse-dev, librocfft-dev,
                  libhipblaslt-dev, libmiopen-dev]
                repositories: [{suite: sid, priority: 400}, {suite: experimental, priority: 500}]
              runtime: needed
          """);

  // Static, so that the tests share the libraries' layers.
  @TempDir private static Path store;

  private final Workdir workdir;

  RealLoadTestIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
    workdir.environment().put("VARVE_RUNNER", "native");
    workdir.useKeptStoreOr(store);
  }

  private Workdir.Outcome build(String yaml, Object... options) throws IOException {
    workdir.write("image.yaml", yaml);
    return workdir
        .build(Stream.concat(Stream.of("--compression=zstd"), Stream.of(options)).toArray())
        .succeeded();
  }

  private Workdir.Outcome test(String targets, Object... more) {
    return workdir.varve(
        Stream.concat(
                Stream.of("test", "oci:" + workdir.path("out"), "--targets", targets),
                Stream.of(more))
            .toArray());
  }

  /** What each part loaded and dispatched. */
  private static List<String> results(JsonNode report) {
    return report
        .path("tests")
        .valueStream()
        .map(
            one ->
                Stream.of("gpu", "name", "subject", "outcome", "detail", "kernels")
                    .map(key -> one.path(key).toString())
                    .collect(joining(" ")))
        .toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"5.7", "6.4", "7.2"})
  void aCutImageLoadsAndDispatchesWhatTheWholeOneDoesAndNothingForAnotherGpu(String release)
      throws IOException {
    build(RELEASES.get(release));
    List<String> whole = results(test(RDNA_AND_CDNA, "--json").json());
    assertThat(whole)
        .hasSizeGreaterThanOrEqualTo(14)
        .allMatch(result -> result.contains("\"passed\""));

    build(RELEASES.get(release), "--slim", "--targets", RDNA_AND_CDNA);
    assertThat(results(test(RDNA_AND_CDNA, "--json").json())).isEqualTo(whole);

    Workdir.Outcome wrong = test("gfx1030", "--exempt", "**/libMIOpen*");
    wrong.failedWith(1);
    assertThat(wrong.out())
        .containsPattern("librocsparse.* on gfx1030: .*it was built for gfx90a.*gfx1100");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          rm rocblas/5/library/*_ZZ_*Ailk_Bljk_*gfx1100.hsaco        | Ailk_Bljk_Cijk_Dijk_fallback_gfx1100.hsaco is missing
          truncate -s 20000 rocblas/5/library/Kernels*gfx1100.hsaco | Kernels.so-000-gfx1100.hsaco
          truncate -s 50000000 librocsparse.so.1.0                  | librocsparse.so.1.0 on gfx1100: it is damaged
          rm /usr/include/c++/*/type_traits                         | fatal error: 'type_traits' file not found
          """)
  void aFaultIsNamed(String damage, String cause) throws IOException {
    String layer = "  - {name: damage, run: 'cd %s && %s'}\n".formatted(LIBRARIES, damage);
    build(RELEASES.get("7.2") + layer, "--targets", "gfx1100");

    Workdir.Outcome test = test("gfx1100");

    test.failedWith(1);
    assertThat(test.out().lines().filter(line -> line.startsWith("FAIL")))
        .anyMatch(line -> line.contains(cause));
  }

  @Test
  void neededAloneKeepsWhatTheLibrariesCompileWith() throws IOException {
    String yaml =
        RELEASES.get("7.2")
            + """
              - name: app
                run: echo 'int main() {}' | gcc -x c - -Wl,--no-as-needed -lhiprtc -lrocfft -lhipblaslt -lMIOpen -o /usr/bin/app
            """;
    build(yaml, "--targets", RDNA_AND_CDNA);
    List<String> whole =
        results(test(RDNA_AND_CDNA, "--json", "--exempt", "**/librocsparse*").json());

    build(yaml, "--targets", RDNA_AND_CDNA, "--runtime", "--strict");

    assertThat(results(test(RDNA_AND_CDNA, "--json").json()))
        .isEqualTo(whole)
        .anyMatch(result -> result.contains("gridwise_generic_reduce"));
    test(
            "gfx1100",
            "--no-dispatch",
            "--",
            "sh",
            "-c",
            "! command -v hipcc && ! dpkg -s g++ && apt-get check")
        .succeeded();
  }

  @Test
  void everyKnownGpuIsSeenByRocminfoAndByClang() throws IOException {
    build(RELEASES.get("7.2"));
    Targets known = Targets.parse("gfx9xx gfx10xx gfx11xx gfx12xx");

    String seen =
        test(
                known.join(","),
                "--no-dispatch",
                "--",
                "sh",
                "-c",
                "amdgpu-arch-22 && rocminfo | grep -m 1 -o 'Name: *gfx.*'")
            .succeeded()
            .out();

    assertThat(known.names())
        .hasSizeGreaterThan(30)
        .allSatisfy(gpu -> assertThat(seen).containsPattern(gpu + "\nName: +" + gpu));
  }

  @Test
  void theWholeStackShipsOnRocm72AndThePulledImageDispatches() {
    String name = TestRegistry.address() + "/stack:7.2";
    workdir
        .varve(
            "build",
            Path.of("images/debian-rocm.yaml").toAbsolutePath(),
            "--set=rocm=7.2",
            "--runtime",
            "--slim",
            "--strict",
            "--push",
            name)
        .succeeded();

    JsonNode pulled =
        workdir
            .varve(
                "test",
                name,
                "--targets",
                RDNA_AND_CDNA,
                "--store",
                workdir.path("other"),
                "--json",
                "--",
                "stack-check")
            .json();

    assertThat(results(pulled))
        .hasSize(2)
        .allSatisfy(result -> assertThat(result).contains("square", "Cijk_"));
  }
}
