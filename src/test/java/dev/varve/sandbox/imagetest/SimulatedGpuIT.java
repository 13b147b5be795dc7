package dev.varve.sandbox.imagetest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Streams;
import dev.varve.format.oci.Json;
import dev.varve.testing.Fixtures;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Debian trixie's real HIP runtime, which has no compiler beside it, on a simulated GPU. */
class SimulatedGpuIT {
  /**
   * Launches a kernel of {@code libtwo.so} and, as many programs do, does not ask how that went.
   */
  private static final String LAUNCH =
      """
      import ctypes, sys
      library = ctypes.CDLL(sys.argv[1])
      hip = ctypes.CDLL("libamdhip64.so.5")
      class Size(ctypes.Structure): _fields_ = [(axis, ctypes.c_uint) for axis in "xyz"]
      memory, back = ctypes.c_void_p(), ctypes.create_string_buffer(5)
      hip.hipMalloc(ctypes.byref(memory), 4096)
      hip.hipMemcpy(memory, b"there", 5, 1)
      hip.hipLaunchKernel(getattr(library, sys.argv[2]), Size(1, 1, 1), Size(1, 1, 1), None, 0, None)
      hip.hipMemcpy(back, memory, 5, 2)
      print(back.value.decode(), "and back")
      """;

  private static final String IMAGE =
      """
      user: nobody
      layers:
        - {name: hip, packages: [libamdhip64-5, rocminfo]}
        - {name: app, sources: [app], run: cp -R . /opt/app}
      """;

  @TempDir private static Path folder;
  private static Workdir workdir;

  @BeforeAll
  static void build() throws IOException {
    workdir = Workdir.in(folder);
    workdir.write("app/launch.py", LAUNCH);
    for (String fixture : List.of("libtwo.so", "libstatic.a")) {
      Files.write(workdir.path("app/" + fixture), Fixtures.read("rocm/" + fixture));
    }
    workdir.image(IMAGE);
    workdir.build().succeeded();
  }

  private static Workdir.Outcome test(String targets, Object... more) {
    return workdir.varve(
        Stream.concat(
                Stream.of("test", "oci:" + workdir.path("out"), "--targets", targets),
                Stream.of(more))
            .toArray());
  }

  @ParameterizedTest
  @ValueSource(strings = {"engine", "native"})
  void aCommandsKernelIsDispatchedAndItsMemoryIsCopied(String runner) {
    assertThat(
            test(
                    "gfx90a:xnack+,gfx1100",
                    "--runner",
                    runner,
                    "--",
                    "python3",
                    "/opt/app/launch.py",
                    "/opt/app/libtwo.so",
                    "second")
                .succeeded()
                .out())
        .contains(
            "there and back",
            "on gfx90a:xnack+:\n      1  second\n",
            "on gfx1100:\n      1  second\n");
  }

  @Test
  void rocminfoSeesTheGpuAndACommandThatDispatchesNothingProvesNothing() {
    assertThat(test("gfx90a", "--no-dispatch", "--", "rocminfo").succeeded().out())
        .contains("amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-")
        .containsPattern("Compute Unit: +104");

    Workdir.Outcome idle = test("gfx90a", "--", "rocminfo");
    idle.failedWith(1);
    assertThat(idle.out()).contains("it dispatched no kernel");
  }

  @Test
  void theLoadTestReportsByLibraryAndGpuAndNamesAWrongGpu() throws Exception {
    Workdir.Outcome load =
        test("gfx1030,gfx1100", "--json", "--junit", workdir.path("reports/load.xml"));

    load.failedWith(1);
    assertThat(
            Json.read(load.out().getBytes(UTF_8), JsonNode.class, "stdout")
                .path("tests")
                .valueStream()
                .map(
                    one ->
                        Stream.of("gpu", "subject", "outcome", "detail")
                            .map(key -> one.path(key).asText())
                            .collect(joining(" "))))
        .contains(
            "gfx1100 /opt/app/libtwo.so passed 2 kernels resolved",
            "gfx1100 /opt/app/libstatic.a passed 2 bundles loaded")
        .anyMatch(
            line ->
                line.matches(
                    "gfx1030 /opt/app/libtwo.so failed .*it was built for gfx90a:xnack\\+.*"))
        .anyMatch(line -> line.matches("gfx1030 /usr/.*libamdhip64.* passed "));
    var xml =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(workdir.path("reports/load.xml").toFile());
    assertThat(xml.getElementsByTagName("testcase").getLength()).isEqualTo(6);
    assertThat(xml.getElementsByTagName("failure").getLength()).isEqualTo(2);
  }

  @Test
  void aWrongGpuFailsAProgramThatChecksNothing() {
    Workdir.Outcome wrong =
        test("gfx1030", "--", "python3", "/opt/app/launch.py", "/opt/app/libtwo.so", "first");

    wrong.failedWith(1);
    assertThat(wrong.out()).doesNotContain("Kernels dispatched");
  }

  @Test
  void aLimitOfTheSimulatorAndACheckOfNumbersAreToldFromAFault() {
    String request =
        "import fcntl, os; fcntl.ioctl(os.open('/dev/kfd', os.O_RDWR), 0xc0084b7f, bytes(8))";
    assertThat(test("gfx1100", "--", "python3", "-c", request).out())
        .contains("It met a limit of the simulator", "does not know the request 0x7f");
    assertThat(
            test(
                    "gfx1100",
                    "--",
                    "sh",
                    "-c",
                    "python3 /opt/app/launch.py /opt/app/libtwo.so first; exit 3")
                .out())
        .contains("exit code 3", "a simulated GPU computes nothing");
  }

  @Test
  void aThinnedAndCutImageStillDispatches() throws IOException {
    Path file =
        workdir.write(
            "thin.yaml",
            """
            extends: image.yaml
            targets: [gfx1100]
            layers: [{name: hip, runtime: needed}]
            tests:
              - {name: launch, gpu: true, run: python3 /opt/app/launch.py /opt/app/libtwo.so first}
              - {name: load, gpu: true}
            """);

    JsonNode built =
        workdir
            .varve(
                "build",
                file,
                "--runtime",
                "--slim",
                "--strict",
                "--json",
                "--output",
                workdir.path("thin"))
            .json();

    assertThat(
            built.path("tests").findValues("kernels").stream()
                .flatMap(kernels -> Streams.stream(kernels.fieldNames())))
        .containsExactlyInAnyOrder("first", "compiled_by_hiprtc");
    assertThat(
            workdir
                .varve("inspect", "oci:" + workdir.path("thin"), "--json")
                .json()
                .path("packages")
                .findValuesAsText("name"))
        .contains("libamdhip64-5")
        .doesNotContain("rocminfo");
  }
}
