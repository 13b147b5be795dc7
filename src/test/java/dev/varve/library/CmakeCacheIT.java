package dev.varve.library;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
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
