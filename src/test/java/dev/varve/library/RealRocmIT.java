package dev.varve.library;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Manifest;
import dev.varve.format.tar.Archives;
import dev.varve.testing.TestRegistry;
import dev.varve.testing.Workdir;
import dev.varve.testing.Workdir.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Builds examples/ with Debian's own hipcc, rocBLAS and PyTorch. Set VARVE_STORE to keep their 5 GB
 * between runs.
 */
@Tag("long")
class RealRocmIT {
  private static final Path EXAMPLES = Path.of("examples").toAbsolutePath();

  // Static, so that the tests share the compiler's layer.
  @TempDir private static Path store;

  private final Workdir workdir;

  RealRocmIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
    workdir.useKeptStoreOr(store);
  }

  @Test
  void pythonLoadsTheTorchExtension() throws IOException {
    String printed =
        inImage(
            List.of(example("torch-extension/image.yaml"), "--export", workdir.path("out")),
            """
            python3 -c '
            import torch
            torch.ops.load_library("/opt/torch-extensions/libsquare.so")
            print(torch.ops.example.square(torch.tensor([3.0, 4.0])).tolist())'
            roc-obj-ls /opt/torch-extensions/libsquare.so
            """);

    assertThat(printed).contains("[9.0, 16.0]", "amdhsa--gfx1100");
    assertThat(workdir.path("out").toFile().list()).containsExactly("libsquare.so");
  }

  @Test
  void theWheelWorksBesideOnlyPythonAndTheRuntime() throws IOException {
    Path wheel = wheelOf(example("wheel/image.yaml"));

    Map<String, String> libraries = librariesIn(wheel);

    assertThat(libraries.keySet())
        .map(name -> name.split("[-.]", 2)[0])
        .containsExactlyInAnyOrder("hip_square", "libgomp");
    assertThat(numbers("manylinux_2_(\\d+)", wheel.getFileName().toString()))
        .as("the oldest glibc that each tag promises")
        .isNotEmpty()
        .allMatch(promised -> promised >= newestGlibc(libraries));
    assertThat(
            inImage(
                List.of(example("wheel/image.yaml"), "--runtime", "--slim", "--strict"),
                """
                python3 -c 'import hip_square; print(hip_square.square(7), hip_square.cpu_threads() > 0)'
                command -v hipcc gcc || /sbin/ldconfig -p | grep libgomp || id -nu
                """))
        .isEqualTo("49.0 True\napp\n");
  }

  @Test
  void aWheelThatLinksPytorchLeavesItsLibrariesOut() throws IOException {
    workdir.run("cp", "-R", example("wheel/project"), "project").succeeded();
    Path setup = workdir.path("project/setup.py");
    Files.writeString(
        setup,
        Files.readString(setup)
            .replace(
                "libraries=[",
                "extra_link_args=['-Wl,--no-as-needed', '-lc10', '-ltorch'], libraries=["));
    Path file =
        workdir.write(
            "image.yaml",
            """
        extends: %s
        layers:
          - {name: python, packages: [libtorch-dev, patchelf, python3-dev, python3-packaging, python3-pip,
              python3-pyelftools, python3-setuptools]}
          - {name: wheel, with: {path: project}}
        """
                .formatted(example("wheel/image.yaml")));

    Map<String, String> libraries = librariesIn(wheelOf(file));

    assertThat(libraries.keySet())
        .map(name -> name.split("[-.]", 2)[0])
        .containsExactlyInAnyOrder("hip_square", "libgomp");
    assertThat(String.join("", libraries.values()))
        .as("what it asks the loader for")
        .contains("libc10.so", "libtorch.so");
  }

  @Test
  void withoutRepairAWheelIsForLinuxAndBundlesNothing() throws IOException {
    Path wheel = wheelOf(example("wheel/image.yaml"), "--set=wheel.repair=false");

    assertThat(wheel.toString()).endsWith("-linux_x86_64.whl");
    assertThat(librariesIn(wheel).keySet()).singleElement().asString().startsWith("hip_square.");
  }

  private Path wheelOf(Object... arguments) {
    Outcome build =
        workdir.varve(
            Stream.concat(
                    Stream.of(
                        "build", "--json", "--only=wheel", "--export", workdir.path("wheelhouse")),
                    Stream.of(arguments))
                .toArray());
    return Path.of(build.json().path("exported").get(0).asText());
  }

  @Test
  void rocblasLoadsWithOneGpusKernels() throws IOException {
    List<String> printed =
        inImage(
                List.of(example("rocblas/image.yaml")),
                """
                blas-check | sed -n 1p
                dpkg -L librocblas0 | while read -r file; do
                  if [[ -f $file && ! -L $file ]]; then echo "$file"; fi
                done >/tmp/present
                xargs -a /tmp/present du -bc | tail -1 | cut -f1
                grep -oE 'gfx[0-9a-f]+' /tmp/present | sort -u
                """)
            .lines()
            .toList();

    assertThat(printed.get(0)).startsWith("rocBLAS ");
    assertThat(Long.parseLong(printed.get(1))).isBetween(800_000_000L, 860_000_000L);
    assertThat(printed.subList(2, printed.size())).containsExactly("gfx1100");
  }

  @Test
  void anotherGpuCostsOnlyItsSliceAndTheHipLayer() throws IOException {
    String name = TestRegistry.address() + "/rocblas:latest";
    Path image = example("rocblas/image.yaml");
    workdir.varve("build", image, "--push", name).succeeded();
    List<Descriptor> before = pushed(name).layers();

    Outcome second = workdir.varve("build", image, "--push", name, "--targets", "gfx90a", "--json");

    assertThat(second.built()).isSubsetOf("project");
    assertThat(pushed(name).layers())
        .filteredOn(blob -> !before.contains(blob))
        .map(Descriptor::annotations)
        .map(
            notes -> notes.get("dev.varve.layer") + ":" + notes.getOrDefault("dev.varve.slice", ""))
        .containsOnly("rocblas:gfx90a", "project:");
  }

  @ParameterizedTest
  @CsvSource({"ggml-forky, libggml-hip", "gloo-forky, libgloo_hip", "rocrand-trixie, librocrand"})
  void whatInitWroteForADebianProjectGivesProvenDeviceCode(String name, String library) {
    workdir
        .varve("build", example(name + "/image.yaml"), "--output", workdir.path("out"))
        .succeeded();

    assertThat(workdir.varve("inspect", "oci:" + workdir.path("out"), "--json").json().toString())
        .contains(library, "gfx1100");
    workdir.varve("verify", "oci:" + workdir.path("out"), "--strict").succeeded();
  }

  @Test
  void mpichBuildsFromDebiansSourceAndLinksProgramsToWhicheverLibraryComesFirst()
      throws IOException {
    Path file =
        workdir.write("image.yaml", "base: {bootstrap: trixie}\nlayers: [toolchain, mpich]\n");

    assertThat(inImage(List.of(file), "ls /opt/mpich/lib; mpicc -show"))
        .as("a RUNPATH, which LD_LIBRARY_PATH comes before")
        .contains("libmpi.so.12", "--enable-new-dtags");
  }

  @Test
  void projectThatHardCodesItsGpuFails() throws IOException {
    workdir.write(
        "old/main.cpp", "#include <hip/hip_runtime.h>\n__global__ void k() {}\nint main() {}\n");
    workdir.write(
        "old/CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.21)
        project(old LANGUAGES CXX)
        set(GPU_TARGETS gfx906)
        find_package(hip REQUIRED)
        add_executable(old main.cpp)
        target_link_libraries(old PRIVATE hip::device)
        install(TARGETS old)
        """);
    workdir.write(
        "image.yaml",
        """
        extends: %s
        layers:
          - {name: rocblas, when: false}
          - {name: project, with: {path: old}, check: old}
        """
            .formatted(example("rocblas/image.yaml")));

    assertThat(workdir.build().failedWith(1))
        .contains("/usr/local/bin/old has no code for gfx1100: it was built for gfx906");
  }

  private static Path example(String file) {
    return EXAMPLES.resolve(file);
  }

  /** Builds an image with these arguments, and returns what a script prints in it. */
  private String inImage(List<Object> arguments, String script) throws IOException {
    String name = "varve-test:" + UUID.randomUUID();
    workdir
        .varve(Stream.concat(Stream.of("build", "--load", name), arguments.stream()).toArray())
        .succeeded();
    try {
      return workdir
          .run("docker", "run", "--rm", "--network=none", name, "bash", "-euc", script)
          .succeeded()
          .out();
    } finally {
      workdir.run("docker", "rmi", name);
    }
  }

  private Manifest pushed(String name) throws IOException {
    Outcome raw =
        workdir.run("skopeo", "inspect", "--raw", "--tls-verify=false", "docker://" + name);
    return Manifest.parse(raw.succeeded().out().getBytes(UTF_8), name);
  }

  /** Each ELF file's name, and its bytes as text. */
  private static Map<String, String> librariesIn(Path wheel) throws IOException {
    Map<String, String> libraries = new HashMap<>();
    Archives.read(
        wheel,
        (entry, body) -> {
          String bytes = new String(body.readAllBytes(), ISO_8859_1);
          if (bytes.startsWith("\177ELF")) {
            libraries.put(entry.name().fileName(), bytes);
          }
        });
    return libraries;
  }

  private static int newestGlibc(Map<String, String> libraries) {
    return Collections.max(numbers("GLIBC_2\\.(\\d+)", String.join("", libraries.values())));
  }

  private static List<Integer> numbers(String pattern, String text) {
    return Pattern.compile(pattern)
        .matcher(text)
        .results()
        .map(match -> Integer.valueOf(match.group(1)))
        .toList();
  }
}
