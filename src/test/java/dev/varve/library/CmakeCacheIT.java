package dev.varve.library;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What CMake runs without a compiler's launcher, and what the launcher must leave alone. */
class CmakeCacheIT extends OnHipProject {
  @Tag("long")
  @Test
  void identificationsAndLinksAreHitsUntilWhatTheyReadChanges() throws IOException {
    workdir.write(
        "app/CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.21)
        project(app LANGUAGES HIP)
        if(DEFINED ENV{LD_PRELOAD})
          message(FATAL_ERROR "the project sees a preloaded library")
        endif()
        add_executable(app main.hip)
        target_link_directories(app PRIVATE near far)
        target_link_libraries(app value)
        """);
    workdir.write("app/main.hip", "extern \"C\" int value;\nint main() { return value; }\n");
    image(
        "forky",
        """
        library() { echo "int value = $2;" | gcc -c -xc - -o value.o && ar rcD $1/libvalue.a value.o; }
        entries() { stat -c '%n %i %w' "$CCACHE_DIR"/commands/*; }
        gives() {
          local result=0
          rm -rf build && cmake -B build -DCMAKE_HIP_ARCHITECTURES=gfx90a && cmake --build build
          build/app || result=$?
          [[ $result == "$1" ]]
        }
        mkdir near far
        library far 3; gives 3
        grep -lqa INFO:compiler "$CCACHE_DIR"/commands/*
        before=$(entries) && cp build/app first
        gives 3
        [[ $(entries) == "$before" ]]
        cmp first build/app
        library near 4; gives 4
        [[ $(entries) != "$before" ]]
        grep -lqa libvalue.a "$CCACHE_DIR"/commands/*
        library near 5; gives 5
        """);

    assertThat(counts())
        .isEqualTo("had 3 of 4 compilations, 3 of 4 GPU objects, 3 of 4 host objects");
  }

  @Tag("long")
  @Test
  void aProjectKeepsItsOwnIncludesAndAScriptThePathOfCmake() throws IOException {
    workdir.write("app/feature", "set(FEATURE on)\n");
    workdir.write("app/initial", "set(CMAKE_PROJECT_INCLUDE /src/feature CACHE FILEPATH \"\")\n");
    workdir.write(
        "app/CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.21)
        project(app NONE)
        if(NOT FEATURE)
          message(FATAL_ERROR "the project's own file was not included")
        endif()
        """);
    image(
        "trixie",
        """
        [[ $(command -v cmake) == /usr/bin/cmake && -z ${LD_PRELOAD+set} ]]
        cmake -B first -C initial
        cmake -B second --toolchain /src/initial
        sed -i "1r initial" CMakeLists.txt
        cmake -B third
        """);

    assertThat(counts()).isEqualTo("was given nothing that it can cache");
  }

  @Tag("long")
  @Test
  void aTargetThatIsDeclaredBeforeHipIsEnabledIsSplit() throws IOException {
    workdir.write(
        "app/CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.21)
        project(app NONE)
        add_library(kernel STATIC)
        enable_language(HIP)
        target_sources(kernel PRIVATE kernel.hip)
        """);
    image("forky", "true");
    Files.writeString(
        workdir.path("image.yaml"), "    cmake: {install: false}\n", StandardOpenOption.APPEND);

    assertThat(counts()).contains("0 of 2 GPU objects");
  }

  @Tag("long")
  @Test
  void findHipsObjectsAreSplit() throws IOException {
    workdir.write(
        "app/CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.10)
        project(app CXX)
        list(APPEND CMAKE_MODULE_PATH /usr/lib/x86_64-linux-gnu/cmake/hip)
        set(HIP_ROOT_DIR /usr CACHE PATH "")
        set(HIP_CLANG_PATH /usr/bin)
        find_package(HIP MODULE REQUIRED)
        set_source_files_properties(kernel.hip PROPERTIES HIP_SOURCE_PROPERTY_FORMAT 1)
        separate_arguments(gpus UNIX_COMMAND "$ENV{HIP_TARGETS_FLAGS}")
        hip_add_library(kernel STATIC kernel.hip HIPCC_OPTIONS ${gpus})
        """);
    image("trixie", "cmake -B build && cmake --build build && cp build/libkernel.a /");

    assertThat(counts("--targets=gfx90a")).contains("0 of 1 GPU objects");
    assertThat(counts()).contains("1 of 2 GPU objects");
  }

  @Tag("long")
  @Test
  void aWrapperGetsItsLowerCaseVariablesAndTheyCount() throws IOException {
    workdir.write("app/plain.c", "int value = STATUS + WORK + OUTPUT;\n");
    image(
        "trixie",
        """
        printf '#!/bin/sh\\nexec gcc -DSTATUS=$status -DWORK=$work -DOUTPUT=$output "$@"\\n' >wrapper
        chmod +x wrapper
        for status in 1 2 2; do
          export status work=10 output=100
          ./wrapper -c plain.c -o direct.o
          ccache ./wrapper -c plain.c -o k.o && cmp direct.o k.o || exit
        done
        CCACHE_STATSLOG=/dev/null CCACHE_RECACHE=1 ccache ./wrapper -c plain.c -o k.o
        cmp direct.o k.o
        """);

    assertThat(counts()).isEqualTo("had 1 of 3 compilations");
  }

  @Tag("long")
  @Test
  void aCompilerThatWasBuiltWithLeakSanitizerWorks() throws IOException {
    workdir.write("app/plain.c", "int one(void) { return 1; }\n");
    workdir.write(
        "app/checked.c",
        "#include <stdlib.h>\nint main(void) { return system(\"gcc -c plain.c -o k.o\") != 0; }\n");
    image(
        "trixie",
        """
        gcc -fsanitize=leak checked.c -o checked
        ccache ./checked -c plain.c -o k.o 2>err
        [[ ! -s err ]]
        gcc -c plain.c
        cmp plain.o k.o
        """);

    assertThat(counts()).isEqualTo("was given nothing that it can cache");
  }
}
