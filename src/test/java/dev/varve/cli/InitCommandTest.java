package dev.varve.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class InitCommandTest {
  private static final String KERNEL = "#include <hip/hip_runtime.h>\n__global__ void k() {}\n";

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

  /** The image file that init writes, once it is seen to be valid for both kinds of build. */
  private String written(Object... options) throws IOException {
    init(options).succeeded();
    plan().succeeded();
    box.varve("plan", box.path("app/image.yaml"), "--runtime").succeeded();
    return Files.readString(box.path("app/image.yaml"));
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
    gpu() FetchContent_Declare(X URL https://example.org/x) FetchContent_MakeAvailable(x)  | network: true
    set(GPU_ARCH "" CACHE STRING "") gpu() add_compile_options(--offload-arch=${GPU_ARCH}) | GPU_ARCH: "${{ join(targets, ',') }}"
    gpu() if(NOT DEFINED ENV{HIP_PATH}) set(ENV{HIP_PATH} /opt/rocm/hip) endif()           | HIP_PATH: /opt/rocm #
    gpu() add_compile_options(--offload-arch=${GPU_TARGETS})                               | GPU_TARGETS: "${{ join(targets, ',') }}"
    gpu() foreach(a ${HIP_ARCH}) add_compile_options(--offload-arch=${a}) endforeach()     | HIP_ARCH: "${{ join(targets, ';') }}"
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
  void refusesBadArguments() throws IOException {
    assertThat(init().failedWith(2)).contains("is not a folder");
    box.write("app/Makefile", "");
    assertThat(init("--targets", "sm_80").failedWith(2)).contains("sm_80");
  }

  @ParameterizedTest
  @CsvSource({"build.sh, hipcc a.hip", "pyproject.toml, [tool.ruff]", "pyproject.toml, [project"})
  void writesASkeletonThatFailsForWhatItCannotRead(String file, String text) throws IOException {
    box.write("app/" + file, text);

    assertThat(written())
        .contains("no build file that init can read", "# Fill in:", "\n      exit 1\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"debian", "vendor"})
  void writesRuntimePartsAndTests(String rocm) throws IOException {
    box.write("app/CMakeLists.txt", "find_package(rocblas REQUIRED)\nfind_package(ZLIB REQUIRED)");

    assertThat(written("--rocm", rocm))
        .containsPattern("zlib1g-dev]\n +runtime: needed")
        .containsPattern("(librocblas-dev|rocm-hip-libraries)]\n +runtime: needed")
        .contains("- name: installed", "{name: load, gpu: true}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          CMakeLists.txt | project(a) ~add_executable(a main.cpp) | source: b-gpu
          meson.build    | project('a')~executable('a', 'main.cpp') | meson setup _build b-gpu
          Makefile       | a: main.cpp                            | make -C b-gpu
          """)
  void takesTheFolderThatHasHip(String file, String text, String expected) throws IOException {
    box.write("app/a-cpu/" + file, text.replace('~', '\n'));
    box.write("app/a-cpu/main.cpp", "int main() {}");
    box.write("app/b-gpu/" + file, text.replace('~', '\n'));
    box.write("app/b-gpu/main.cpp", "#include <omp.h>\n" + KERNEL);

    assertThat(written()).contains(expected, "hipcc", "libomp-17-dev");
  }

  @Test
  void givesHipccItsOpenMpWhereTheBuildFilesDoNotShowHip() throws IOException {
    box.write("app/CMakeLists.txt", "project(a)\nfind_package(OpenMP REQUIRED)\n");
    box.write("app/kernel.hip", "");

    assertThat(written()).contains("cxx-compiler: hipcc", "libomp-17-dev", "HCC_AMDGPU_TARGET");
  }

  @Test
  void findsAChoiceThatOnlyChangesTheSourcesAndDownloadsNothingForOthers() throws IOException {
    box.write("app/src/hip/run.cpp", KERNEL);
    box.write(
        "app/CMakeLists.txt",
        """
        project(app CXX)
        FetchContent_Declare(headers URL https://example.org/headers.zip)
        set(KNOWN serial opencl hip)
        if(NOT "${MODEL}" IN_LIST KNOWN)
          message(FATAL_ERROR "Choose a model")
        elseif(MODEL STREQUAL opencl)
          FetchContent_Populate(headers)
        endif()
        add_executable(app src/${MODEL}/run.cpp)
        """);

    assertThat(written()).contains("MODEL: hip", "cxx-compiler: hipcc").doesNotContain("network");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          flags = [f"--offload-arch={os.getenv('HIP_ARCHS', 'native')}"]          | HIP_ARCHS | `,`
          gpus = os.getenv("HIP_ARCHS")~flags = ["--offload-arch=" + gpus]        | HIP_ARCHS | `,`
          gpus = os.getenv("GPU_ARCHS")~flags = ["--offload-arch=" + gpus]        | GPU_ARCHS | `,`
          gpus = os.environ["HIP_ARCHS"].split()                                  | HIP_ARCHS | ` `
          x = os.getenv("HIP_ARCHS")~[f"--offload-arch={a}" for a in x.split(";")] | HIP_ARCHS | `;`
          gpus = os.getenv("HIP_ARCHS", "gfx906,gfx908")                          | HIP_ARCHS | `,`
          """)
  void separatesTheGpusAsASetupScriptNeeds(String script, String name, String separator)
      throws IOException {
    box.write("app/kernel.hip", "");
    box.write("app/setup.py", script.replace('~', '\n'));

    written("--targets", "gfx90a,gfx1100");

    assertThat(plan().layer("project").path("environment").path(name).asText())
        .isEqualTo("gfx90a" + separator + "gfx1100");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          ARCH = gfx906~FLAGS = --offload-arch=$(ARCH)                  | ARCH="${GPU_TARGETS//;/,}"
          FLAGS = $(foreach a,$(GPU_TARGETS),--offload-arch=$(a))       | GPU_TARGETS="${GPU_TARGETS//;/ }"
          FLAGS = $(addprefix --offload-arch=,$(HIP_ARCHS))             | HIP_ARCHS="${GPU_TARGETS//;/ }"
          FLAGS = -O3 --amdgpu-target=gfx900                            | /g" -- Makefile
          ifeq ($(USE_HIP),yes)~endif                                   | USE_HIP=yes
          ifdef WITH_ROCM~endif                                         | WITH_ROCM=1
          BACKEND ?= cuda~ifeq "$(BACKEND)" "hip"~endif                 | BACKEND=hip
          HIP_PATH ?= /opt/rocm/hip~CXX = $(HIP_PATH)/bin/hipcc         | HIP_PATH=/opt/rocm #
          LIBS = -lrocblas -lnuma                                       | [librocblas-dev]
          FLAGS = -fopenmp                                              | libomp-17-dev
          FLAGS = -march=native                                         | this machine's CPU
          hip: app                                                      | "${options[@]}" hip
          all: app test                                                 | --assume-old=test
          install: app                                                  | "${options[@]}" install
          all: app                                                      | cp -t /usr/local/bin
          all: app                                                      | CXX=hipcc
          """)
  void findsWhatAMakefileNeedsForHip(String lines, String expected) throws IOException {
    box.write("app/app.cpp", KERNEL);
    box.write("app/Makefile", lines.replace('~', '\n') + "\napp: app.cpp\n");

    assertThat(written()).contains(expected, "hip: true");
  }

  @Test
  void leavesAloneWhatAMakefileWorksOutItself() throws IOException {
    box.write("app/app.cpp", KERNEL);
    box.write("app/Makefile", "all:\n\t$(MAKE) -C src\n");
    box.write(
        "app/src/Makefile",
        """
        ifndef HIPCC
        HIPCC = hipcc
        endif
        HAVE_HIP := $(shell which hipcc)
        ifdef HAVE_HIP
        GPU_ARCH = $(addprefix --offload-arch=,$(GPU_TARGETS))
        endif
        ifeq ($(CPU),amd)
        endif
        app: ; $(HIPCC) $(GPU_ARCH) # -lrocblas
        """);

    assertThat(written())
        .contains("GPU_TARGETS=")
        .doesNotContain("HIPCC=", "HAVE_HIP=", "GPU_ARCH=", "CPU=", "CXX=", "rocblas");
  }

  @Test
  void takesTheMakefileForHipAmongOthers() throws IOException {
    box.write("app/Makefile", "app: ; cc app.c");
    box.write("app/Makefile.cuda", "app: ; nvcc app.cu");
    box.write("app/Makefile.hip", "app: ; hipcc app.cu");

    assertThat(written()).contains("make -f Makefile.hip");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          option('hip', type: 'feature')                            |                                          | -Dhip=enabled
          option('use-rocm', type : 'boolean', value : false)       |                                          | -Duse-rocm=true
          option('gpu', type: 'combo', choices: ['cuda', 'amd'])    |                                          | -Dgpu=amd
          option('cuda', type: 'feature')                           |                                          | -Dcuda=disabled
          option('tests', type: 'boolean')                          |                                          | -Dtests=false
          option('hip_arch', type: 'string')                        | get_option('hip_arch').split(';')        | -Dhip_arch="${GPU_TARGETS//;/;}"
          option('arch', type: 'array', value: ['gfx906'])          |                                          | -Darch="${GPU_TARGETS//;/,}"
                                                                    | dependency('zlib')                       | zlib1g-dev
                                                                    | cpp.find_library('rocfft')               | librocfft-dev
                                                                    | flags = ['--offload-arch=gfx1030']       | /g" -- meson.build
                                                                    | library('a', install: true)              | meson install
                                                                    |                                          | CXX: "ccache hipcc"
          """)
  void findsWhatAMesonProjectNeedsForHip(String option, String line, String expected)
      throws IOException {
    box.write("app/app.cpp", KERNEL);
    box.write("app/meson.options", String.valueOf(option));
    box.write("app/meson.build", "project('app', 'cpp')\nexecutable('app', 'app.cpp')\n" + line);

    assertThat(written()).contains(expected, "hip: true", "meson, ninja-build");
  }

  private void mesonPython(String requirement) throws IOException {
    box.write("app/kernel.hip", KERNEL);
    box.write(
        "app/meson.build", "project('app')\nfind_program('hipcc', required: get_option('hip'))");
    box.write("app/meson_options.txt", "option('hip', type: 'feature')");
    box.write(
        "app/pyproject.toml",
        """
        [build-system]
        requires = ["meson-python", "cmake"]
        build-backend = "mesonpy"
        [project]
        dependencies = ["%s"]
        """
            .formatted(requirement));
  }

  @Test
  void exportsTheWheelOfAMesonPackageAndShipsNoBuildTools() throws IOException {
    mesonPython("numpy");

    assertThat(written())
        .contains("-Csetup-args=-Dhip=enabled", "export: dist/*.whl", "patchelf", "[numpy]")
        .containsPattern("\\[meson-python, cmake]\n +runtime: \\[]")
        .doesNotContain("CXX");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          torch            | 2.8.0  | 6.4.4 | false
          torch~=2.9.0     | 2.9.1  | 6.4.4 | false
          torch==2.10.*    | 2.10.0 | 7.1.1 | false
          torch>2.10,<3    | 2.11.0 | 7.2.0 | false
          torch>=9         | 2.11.0 | 7.2.0 | true
          torch==2.4.1     | 2.11.0 | 7.2.0 | true
          """)
  void putsPyTorchOnlyOnTheRocmThatItWasBuiltFor(
      String requirement, String torch, String rocm, boolean warns) throws IOException {
    mesonPython(requirement);

    assertThat(init("--rocm", "debian").failedWith(2)).contains("leave out --rocm debian");
    String text = written();

    assertThat(text)
        .contains("{version: %s, rocm: %s}".formatted(torch, rocm), "      version: " + rocm)
        .doesNotContain("bootstrap");
    assertThat(text.contains("but the project requires " + requirement)).isEqualTo(warns);
  }

  @Test
  void takesAPackageAndNotTheMakefileOfItsChores() throws IOException {
    box.write("app/pyproject.toml", "[project]\nname = 'app'");
    box.write("app/Makefile", "lint: ; ruff check");

    assertThat(written()).contains("pip wheel");
  }
}
