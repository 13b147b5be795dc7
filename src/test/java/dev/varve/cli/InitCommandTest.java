package dev.varve.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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

    box.write("app/lib/kernel.hip", "");
    assertThat(init("--targets", "gfx1100;gfx90a").succeeded().err()).isEmpty();

    assertThat(plan().layer("rocm-libraries").toString())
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
            "\"scikit-build-core>=0.9\"",
            "\"dask[array]\"",
            "\"tomli; python_version < \\\"3.11\\\"\"");
    assertThat(plan().layer("project").toString()).contains("GPU_TARGETS");
  }

  @Test
  void warnsOfWhatWillDisappoint() throws IOException {
    box.write("app/CMakeLists.txt", "project(hip_like CXX)\n");

    assertThat(init("--targets", "gfx950", "--rocm", "debian").succeeded().err())
        .contains("no HIP code", "older than gfx950");
    assertThat(plan().layer("project").toString()).doesNotContain("GPU_TARGETS");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
    option(X_HIP "" OFF) if(X_HIP) gpu() endif()                                           | X_HIP: ON
    option(WITH_ROCM "") option(WITH_CUDA "" ON) if(WITH_ROCM) gpu() endif()               | WITH_CUDA: OFF
    set(BACKEND cpu CACHE STRING "") if(BACKEND STREQUAL "hip") gpu() endif()              | BACKEND: hip
    option(PKG_GPU "") if(PKG_GPU) option(USE_AMD "") if(USE_AMD) gpu() endif() endif()    | PKG_GPU: ON
    if($ENV{USE_ROCM}) gpu() endif()                                                       | USE_ROCM: 1
    macro(flag name) option(${name} "" OFF) endmacro() flag(A_HIP) if(A_HIP) gpu() endif() | A_HIP: ON
    set(X_HIP_ARCH "gfx906,gfx908" CACHE STRING "") gpu()                                  | X_HIP_ARCH: "${{ join(targets, ',') }}"
    gpu() if(hip_VERSION VERSION_LESS 6.1) message(FATAL_ERROR old) endif()                | bootstrap: forky
    gpu() find_package(hip 7.0 REQUIRED)                                                   | version: 7.2.0
    gpu() find_package(hiprand REQUIRED) find_package(hip 6.2 REQUIRED)                    | {suite: sid}
    gpu() find_package(ZLIB REQUIRED)                                                      | zlib1g-dev
    gpu() option(X_BUILD_TESTS "" ON)                                                      | X_BUILD_TESTS: OFF
    gpu() FetchContent_Declare(x GIT_REPOSITORY https://example.org/x)                     | network: true
    """)
  void findsWhatACMakeProjectNeedsForHip(String commands, String expected) throws IOException {
    box.write("app/kernel.hip", "");
    box.write(
        "app/CMakeLists.txt",
        """
     project(app CXX)
     function(gpu)
       enable_language(HIP)
       find_package(hip REQUIRED)
       add_library(app kernel.hip)
     endfunction()
     """
            + commands.replace(") ", ")\n"));

    init().succeeded();

    assertThat(box.path("app/image.yaml")).content().contains(expected, "strict: true");
    assertThat(plan().layer("project").path("targets")).hasSize(3);
  }

  @Test
  void takesAPyTorchExtensionWithOnlyASetupScript() throws IOException {
    box.write("app/csrc/kernel.cu", "__global__ void k() {}");
    box.write(
        "app/setup.py",
        """
     import os
     from torch.utils.cpp_extension import CUDAExtension
     rocm = os.getenv("BUILD_TARGET", "auto") == "rocm"
     setup(install_requires=["einops", "nvidia-cublas"], ext_modules=[CUDAExtension("k", [])])
     """);

    init().succeeded();

    assertThat(box.path("app/image.yaml"))
        .content()
        .contains("uses: pytorch", "BUILD_TARGET: rocm", "einops")
        .doesNotContain("nvidia");
    assertThat(plan().layer("project").path("targets")).hasSize(3);
  }

  @Test
  void takesAnAutoconfProjectAndFollowsItsDockerignore() throws IOException {
    box.write("app/configure.ac", "AC_ARG_ENABLE([hip], [])");
    box.write("app/kernel.hip", "#include <rocblas/rocblas.h>");
    box.write("app/.dockerignore", ".env");
    box.write("app/.env", "");

    init().succeeded();

    assertThat(box.path("app/image.yaml"))
        .content()
        .contains("--enable-hip", "librocblas-dev", "ccache: true");
    assertThat(plan().succeeded().err()).doesNotContain(".dockerignore");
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
