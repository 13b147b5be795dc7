package dev.varve.library;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The compile cache for each GPU, with Debian's Clang 17 and 21. */
class GpuObjectsIT extends OnHipProject {
  @Tag("long")
  @ParameterizedTest
  @ValueSource(strings = {"trixie", "forky"})
  void objectsDiagnosticsAndDependenciesAreTheCompilersWhateverTheCacheHolds(String suite)
      throws IOException {
    image(
        suite,
        """
        compare() {
          local status=0 expected=0
          hipcc $HIP_TARGETS_FLAGS -cuid=one -MD -c "$@" -o k.o 2>direct.log || expected=$?
          touch k.o k.d && mv k.o direct.o && mv k.d direct.d
          for state in cold warm damaged; do
            [[ $state != damaged ]] || truncate -s -1 "$CCACHE_DIR"/{gpu/*,commands}/*
            ccache hipcc $HIP_TARGETS_FLAGS -cuid=one -MD -c "$@" -o k.o 2>k.log || status=$?
            [[ $status == "$expected" ]]
            diff <(grep -v '^failed to execute:' direct.log) k.log
            ((status)) || { cmp direct.o k.o && cmp direct.d k.d; }
          done
        }
        compare -O2 -g -Wall -DTEXT=1 kernel.hip
        grep -q "unused variable" k.log
        cp k.o /k.o
        compare -Wall -Werror kernel.hip
        ccache hipcc $HIP_TARGETS_FLAGS -fgpu-rdc -c kernel.hip
        """);

    assertThat(counts())
        .contains("2 of 6 GPU objects, 1 of 3 host objects")
        .endsWith("could not be split by GPU: 1");
  }

  @Tag("long")
  @ParameterizedTest
  @ValueSource(strings = {"trixie", "forky"})
  void oneHostObjectTakesBundlesOfAnySizeAndGivesTheCompilersObject(String suite)
      throws IOException {
    workdir.write(
        "app/sections.hip",
        """
        #include "kernel.hip"
        #include <map>
        alignas(256) char aligned[3] = {1};
        thread_local int local;
        static int zeros[100];
        int count() { return std::map<int, int>{{zeros[local++]++, 1}}.size(); }
        """);
    workdir.write("app/plain.hip", "int one() { return 1; }\n");
    image(
        suite,
        """
        compare() {
          for gpus in gfx90a gfx90a,gfx1100; do
            hipcc --offload-arch=$gpus -cuid=one -c "$@" -o k.o && mv k.o direct.o
            ccache hipcc --offload-arch=$gpus -cuid=one -c "$@" -o k.o && cmp direct.o k.o || exit
          done
        }
        compare -O0 -g sections.hip
        compare -O2 -ffunction-sections -fdata-sections -fno-addrsig sections.hip
        compare plain.hip
        compare -g -gz kernel.hip
        cp k.o /k.o
        """);

    assertThat(counts())
        .isEqualTo(
            "had 4 of 12 GPU objects, 3 of 6 host objects; host objects that had to be compiled with their bundle: 2");
  }

  @Tag("long")
  @ParameterizedTest
  @ValueSource(strings = {"trixie", "forky"})
  void whateverChangesWhatAnObjectReadsIsAMiss(String suite) throws IOException {
    workdir.write(
        "app/reads.hip",
        """
        #include <hip/hip_runtime.h>
        #include <value.h>
        #if __has_include(<probed.h>)
        __device__ int probed = 1;
        #endif
        __device__ int value = VALUE;
        int onHost = VALUE;
        """);
    workdir.write("app/data.hip", "asm(\".incbin \\\"data\\\"\");\n");
    image(
        suite,
        """
        compare() {
          set -- --offload-arch=gfx90a -cuid=one -Inear '-Ifar $ #away' -c "$@" -o k.o
          hipcc "$@" && mv k.o direct.o && mv k.d direct.d
          ccache hipcc "$@" && cmp direct.o k.o && cmp direct.d k.d
        }
        mkdir near 'far $ #away'
        echo '#define VALUE 1' >'far $ #away/value.h'; compare -MMD -MP reads.hip
        compare -MMD -MP reads.hip
        echo '#define VALUE 2' >'far $ #away/value.h'; compare -MMD -MP reads.hip
        echo '#define VALUE 3' >near/value.h; compare -MMD -MP reads.hip
        touch near/probed.h; compare -MMD -MP reads.hip
        for text in 1234 5678; do printf $text >data; compare -MD data.hip; done
        cp k.o /k.o
        """);

    // Only the host's pass reads the data.
    assertThat(counts()).isEqualTo("had 2 of 7 GPU objects, 1 of 7 host objects");
  }

  @Tag("long")
  @Test
  void cmakesTrialCompilesAreHitsUnlessTheyKnowTheirOwnRandomPath() throws IOException {
    workdir.write(
        "app/CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.21)
        set(CMAKE_CXX_COMPILER_FORCED ON)
        project(app LANGUAGES CXX)
        include(CheckCXXSourceRuns)
        check_cxx_source_runs("int main() {}" PLAIN)
        check_cxx_source_runs("#include <cstdio>\\nint main() { return !fopen(__FILE__, \\"r\\"); }" OWN)
        if(NOT (PLAIN AND OWN))
          message(FATAL_ERROR "a trial failed")
        endif()
        """);
    image(
        "trixie",
        "for _ in 1 2; do CXX=hipcc CXXFLAGS=--offload-arch=gfx90a cmake --fresh -B build; done");

    assertThat(counts()).isEqualTo("had 1 of 4 GPU objects, 1 of 4 host objects");
  }

  @Tag("long")
  @ParameterizedTest
  @ValueSource(strings = {"trixie", "forky"})
  void aMakefileCompilesOnlyTheGpuThatWasAddedOrWhoseHeaderChanged(String suite)
      throws IOException {
    workdir.write(
        "app/Makefile", "/k.o:\n\t/usr/bin/hipcc $(HIP_TARGETS_FLAGS) -O2 -c kernel.hip -o $@\n");
    image(suite, "make");

    assertThat(counts()).isEqualTo("had 0 of 2 GPU objects, 0 of 1 host objects");
    assertThat(counts("--targets=gfx90a,gfx1030,gfx1100"))
        .isEqualTo("had 2 of 3 GPU objects, 1 of 1 host objects");
    assertThat(counts("--targets=gfx1030"))
        .isEqualTo("had 1 of 1 GPU objects, 1 of 1 host objects");
    workdir.write("app/tuning.h", "#define FACTOR 4\n");
    assertThat(counts()).startsWith("had 1 of 2 GPU objects");
    assertThat(content()).isEqualTo(contentFromAnEmptyCache());
  }

  @Tag("long")
  @Test
  void cmakesHipLanguageAndAJobForEachGpuGiveTheLayerOfOneBuild() throws IOException {
    workdir.write(
        "app/CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.21)
        project(app LANGUAGES HIP)
        add_library(kernel STATIC kernel.hip)
        """);
    image(
        "forky",
        "cmake -B build -DCMAKE_HIP_ARCHITECTURES=$GPU_TARGETS && cmake --build build && cp build/libkernel.a /");
    build("hip").succeeded();
    Object[] plan = {"plan", workdir.path("image.yaml"), "--github-matrix", "--split-gpus"};
    List<String> jobs = workdir.varve(plan).json().findValuesAsText("layer");
    assertThat(jobs).containsExactlyInAnyOrder(app + "@gfx90a", app + "@gfx1100");

    for (String job : jobs) {
      assertThat(build(job).succeeded().err()).containsPattern("0 of 1 GPU objects");
    }

    assertThat(workdir.varve(plan).json().findValuesAsText("layer")).containsExactly(app);
    // With the mount gone, the parts can come only from the jobs' records.
    workdir
        .run(
            workdir.process(
                List.of(),
                "shell",
                "image.yaml",
                app,
                "--",
                "rm",
                "-r",
                "/varve/ccache/gpu",
                "/varve/ccache/commands"))
        .succeeded();
    assertThat(counts()).contains("2 of 2 GPU objects");
    assertThat(content()).isEqualTo(contentFromAnEmptyCache());
    assertThat(build(app + "@gfx906").failedWith(2)).contains("its GPUs are");
  }

  /**
   * Debian's PyTorch is for the CPU, so it is told that it is ROCm's, and the kernel uses none of
   * it.
   */
  @Tag("long")
  @Test
  void pytorchsExtensionBuilderCompilesByGpu() throws IOException {
    workdir.write(
        "app/setup.py",
        """
      import torch
      torch.version.hip = "5.7.1"
      from setuptools import Extension, setup
      from torch.utils import cpp_extension
      setup(name="scale", version="1", cmdclass={"build_ext": cpp_extension.BuildExtension},
            ext_modules=[Extension("scale", ["kernel.hip"])])
      """);
    workdir.write(
        "image.yaml",
        """
      base: {bootstrap: trixie}
      targets: [gfx90a, gfx1100]
      layers:
        - name: hip
          packages: [ccache, cmake, g++, hipcc, libamdhip64-dev, make]
        - name: torch
          packages: [ninja-build, python3-dev, python3-pip, python3-setuptools, python3-torch]
        - name: %s
          uses: wheel
          with: {path: app, from: system, repair: false}
      """
            .formatted(app));

    assertThat(counts()).contains("0 of 2 GPU objects");
    assertThat(counts("--targets=gfx90a,gfx1030,gfx1100")).contains("2 of 3 GPU objects");
  }

  @Test
  void aSplitCompileGivesTheCompilersObjectFromAColdAndAWarmCache() throws IOException {
    workdir.environment().put("VARVE_RUNNER", "native");
    image(
        "trixie",
        """
    hipcc $HIP_TARGETS_FLAGS -cuid=one -c kernel.hip -o k.o && mv k.o /direct.o
    for state in cold warm; do
      ccache hipcc $HIP_TARGETS_FLAGS -cuid=one -c kernel.hip -o k.o && cmp /direct.o k.o || exit
    done
    """);

    assertThat(counts()).isEqualTo("had 2 of 4 GPU objects, 1 of 2 host objects");
  }

  @Tag("long")
  @Test
  void aMisspeltCmakeOptionIsWarnedOf() throws IOException {
    workdir.write(
        "app/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(app NONE)\noption(WITH_HIP on)\n");
    image("trixie", "touch /made");
    Files.writeString(
        workdir.path("image.yaml"),
        "    cmake: {options: {WITH_HIP: ON, WITH_HPI: ON}, install: false}\n",
        StandardOpenOption.APPEND);

    assertThat(build(app).succeeded().err().lines().filter(line -> line.contains("cmake option")))
        .singleElement()
        .asString()
        .contains("does not use the cmake option WITH_HPI");
  }

  @Tag("long")
  @ParameterizedTest
  @ValueSource(
      strings = {
        "hipcc $(printf ' --offload-arch=%s' $GPU_ARCHS) -c kernel.hip -o /k.o",
        "cmake -B /b -DCMAKE_CXX_COMPILER=hipcc \"-DCMAKE_CXX_FLAGS=$(printf ' --offload-arch=%s' $GPU_ARCHS)\" && make -C /b && cp /b/CMakeFiles/k.dir/*.o /k.o"
      })
  void aDockerfileWhoseImageLacksCcacheCompilesOnlyTheNewGpu(String compile) throws IOException {
    image("trixie", "true");
    Path recipe = workdir.path("image.yaml");
    workdir.write("image.yaml", Files.readString(recipe).replaceFirst("(?s)- name: app.*", ""));
    workdir.varve("build", recipe, "--output", workdir.path("base")).succeeded();
    workdir.write(
        "app/CMakeLists.txt",
        "project(k CXX)\nadd_library(k kernel.hip)\nset_source_files_properties(kernel.hip PROPERTIES LANGUAGE CXX)\n");
    Path file =
        workdir.write(
            "app/Dockerfile",
            "FROM rocm AS %s\nRUN rm -r /usr/bin/ccache /usr/lib/ccache\nARG GPU_ARCHS='gfx900 gfx906'\nWORKDIR /src\nCOPY . .\nRUN %s\n"
                .formatted(app, compile));
    Function<String, Workdir.Outcome> build =
        targets ->
            workdir.varve(
                "build",
                file,
                "--ccache",
                "--strict",
                "--targets",
                targets,
                "--no-output",
                "--build-context=rocm=oci-layout://" + workdir.path("base"));
    assertThat(build.apply("gfx90a").succeeded().err())
        .containsPattern("ccache had (.*, )?\\d of \\d GPU objects");
    assertThat(build.apply("gfx90a,gfx1100").succeeded().err())
        .containsPattern("ccache had (.*, )?[1-9] of \\d GPU objects");
  }

  @Tag("long")
  @Test
  void aMountedCompilerThatKeepsItsSizeAndTimeIsNoticed() throws IOException {
    image("trixie", "true");
    Path recipe = workdir.path("image.yaml");
    workdir.write("image.yaml", Files.readString(recipe).replaceFirst("(?s)- name: app.*", ""));
    workdir.varve("build", recipe, "--output", workdir.path("base")).succeeded();
    Path file =
        workdir.write(
            "app/Dockerfile",
            """
        FROM rocm AS %s
        RUN --mount=source=bin,target=/opt/bin echo 'int x;' >x.c && ccache /opt/bin/cc -c x.c -o x.o
        FROM scratch
        COPY --from=0 /x.o /
        """
                .formatted(app));
    for (String mark : List.of("one", "two")) {
      String script = "#!/bin/sh\nclang-17 \"$@\" || exit\n[ ! -f x.o ] || printf %s >>x.o\n";
      assertThat(workdir.write("app/bin/cc", script.formatted(mark)).toFile().setExecutable(true))
          .isTrue();
      workdir
          .varve(
              "build",
              file,
              "--ccache",
              "--rootfs",
              workdir.path(mark),
              "--build-context=rocm=oci-layout://" + workdir.path("base"))
          .succeeded();

      assertThat(Files.readAllBytes(workdir.path(mark + "/x.o"))).endsWith(mark.getBytes(UTF_8));
    }
  }
}
