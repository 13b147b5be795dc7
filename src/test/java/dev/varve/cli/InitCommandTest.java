package dev.varve.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InitCommandTest {
  private Workdir box;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    box = Workdir.withoutEngine(folder);
  }

  private Workdir.Outcome init(Object... options) {
    return box.varve(
        Stream.concat(Stream.of("init", box.path("app")), Stream.of(options)).toArray());
  }

  private Workdir.Outcome plan() {
    return box.varve("plan", box.path("app/image.yaml"), "--json");
  }

  @Test
  void followsWhatCMakeAsksFor() throws IOException {
    box.write(
        "app/CMakeLists.txt",
        "project(app LANGUAGES CXX HIP)\n# find_package(rocfft)\nadd_subdirectory(lib)\n");
    box.write("app/lib/CMakeLists.txt", "FIND_PACKAGE( rocBLAS REQUIRED)\ninstall(TARGETS app)\n");
    box.write("app/out/CMakeCache.txt", "");
    box.write("app/out/left.cmake", "find_package(rccl)");
    box.write("app/pyproject.toml", "[tool.ruff]\n");

    assertThat(init("--targets", "gfx1100;gfx90a").succeeded().err()).isEmpty();

    assertThat(plan().layer("libraries").toString())
        .contains("librocblas-dev")
        .doesNotContain("rocfft", "rccl");
    assertThat(plan().layer("project").toString()).contains("HIPCXX", "GPU_TARGETS=gfx90a;gfx1100");
  }

  @Test
  void takesTheVendorsRocmIfAsked() throws IOException {
    box.write("app/CMakeLists.txt", "find_package(hip)\ninstall(TARGETS app)\n");

    init("--rocm", "vendor", "--targets", "gfx1201").succeeded();

    assertThat(plan().layer("rocm").toString()).contains("rocm-hip-sdk", "noble");
  }

  @Test
  void listsAPythonProjectsRequirements() throws IOException {
    box.write("app/kernel.hip", "");
    box.write(
        "app/pyproject.toml",
        """
        [build-system]
        requires = ['scikit-build-core>=0.9']
        [project]
        dependencies = [
          "dask[array]",  # and not "this"
          "tomli; python_version < \\"3.11\\"",
        ]
        keywords = ["gpu"]
        """
            .replace("\n", "\r\n"));

    init().succeeded();

    assertThat(box.path("app/image.yaml"))
        .content()
        .contains(
            "[\"scikit-build-core>=0.9\", \"dask[array]\", \"tomli; python_version < \\\"3.11\\\"\"]");
    assertThat(plan().layer("project").toString()).contains("GPU_TARGETS");
  }

  @Test
  void warnsOfWhatWillDisappoint() throws IOException {
    box.write("app/CMakeLists.txt", "project(hip_like CXX)\n");

    assertThat(init("--targets", "gfx1201").succeeded().err())
        .contains("no HIP code", "install nothing", "older than gfx1201");
    assertThat(plan().layer("project").toString()).doesNotContain("GPU_TARGETS");
  }

  @Test
  void neverOverwrites() throws IOException {
    box.write("app/CMakeLists.txt", "");
    box.write("app/image.yaml", "mine");

    assertThat(init().failedWith(2)).contains("exists already");
    assertThat(box.path("app/image.yaml")).hasContent("mine");
  }

  @Test
  void refusesWhatItCannotRead() throws IOException {
    assertThat(init().failedWith(2)).contains("is not a folder");
    box.write("app/Makefile", "");
    assertThat(init().failedWith(2)).contains("neither CMakeLists.txt nor pyproject.toml");
    assertThat(init("--targets", "sm_80").failedWith(2)).contains("sm_80");
  }
}
