package dev.varve.library;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Changes after which the compile cache must not give an old object. */
class StaleObjectsIT extends OnHipProject {
  @Tag("long")
  @ParameterizedTest
  @ValueSource(strings = {"trixie", "forky"})
  void whatNoListOfDependenciesNamesIsNeverStale(String suite) throws IOException {
    workdir.write(
        "app/raw.hip",
        "#include <hip/hip_runtime.h>\n__global__ void k() { asm volatile(R\"(.include \"body.s\")\"); }\n");
    workdir.write(
        "app/macro.cpp",
        "#define TEXT(...) #__VA_ARGS__\n#define EMBED(a, b) asm(TEXT(.a##b \"body.s\"))\nEMBED(inc, bin);\n");
    workdir.write("app/clock.hip", "const char* built = __DATE__ __TIME__;\n");
    image(
        suite,
        """
        compare() {
          "$@" -o k.o && mv k.o direct.o
          ccache "$@" -o k.o && cmp direct.o k.o || exit
        }
        hip=(hipcc --offload-arch=gfx90a -cuid=one -c)
        for count in 1 2; do
          echo "s_nop $count" >body.s
          compare "${hip[@]}" raw.hip
          compare "${hip[@]}" -x hip macro.cpp
          compare g++ -c macro.cpp
        done
        compare "${hip[@]}" -frecord-command-line clock.hip
        cp k.o /k.o
        unset SOURCE_DATE_EPOCH
        ccache "${hip[@]}" clock.hip -o k.o && mv k.o early.o && sleep 1
        ccache "${hip[@]}" clock.hip -o k.o
        if cmp early.o k.o; then exit 1; fi
        """);

    // The host's pass assembles no kernel, and a GPU's pass no assembly outside a function.
    assertThat(counts())
        .startsWith("had 0 of 3 compilations, 1 of 6 GPU objects, 1 of 6 host objects;");
  }

  /** Each change must give the compiler's object, and then a hit that runs no preprocessor. */
  @Tag("long")
  @ParameterizedTest
  @ValueSource(strings = {"g++", "clang++-17", "clang++-17 -x hip --offload-arch=gfx90a -cuid=one"})
  void aLookUpWithoutThePreprocessorNoticesEveryChange(String compiler) throws IOException {
    workdir.write(
        "app/sub/reads.cpp",
        """
        #include "value.h"
        #if __has_include(<probed.h>)
        int probed = 1;
        #endif
        int value = VALUE + FLAG;
        asm(".incbin \\"data\\"");
        """);
    image(
        "trixie",
        """
        entries() { stat -c '%%n %%i %%w' "$CCACHE_DIR"/commands/*; }
        compare() {
          set -- %s -Imissing -Inear -Ilinked @flags -MD -c sub/reads.cpp -o k.o
          "$@" && mv k.o direct.o && mv k.d direct.d || exit
          ! cmp -s direct.o last.o && cp direct.o last.o || exit
          ccache "$@" && cmp direct.o k.o && cmp direct.d k.d || exit
          before=$(entries) && rm k.o k.d
          ccache "$@" && cmp direct.o k.o && cmp direct.d k.d || exit
          [[ $(entries) == "$before" && $(tail -n 1 $CCACHE_STATSLOG) =~ direct_cache_hit|varve_host_hit ]] || exit
        }
        value() { mkdir -p $1 && echo "#define VALUE $2" >$1/value.h && touch -d @1 $1/value.h && sleep 0.1; }
        mkdir near && ln -s far linked && echo -DFLAG=10 >flags && printf 1234 >data
        value far 1; compare
        value far 2; compare
        value other 3; ln -sfn other linked; compare
        value near 4; compare
        value missing 5; compare
        value sub 6; compare
        rm sub/value.h; compare
        echo -DFLAG=20 >flags; compare
        printf 5678 >data; compare
        mkdir more; touch more/probed.h; export CPATH=more; compare
        rm more/probed.h; compare
        cp k.o /k.o
        """
            .formatted(compiler));

    assertThat(counts()).containsPattern("had 1\\d of \\d+ (compilations|GPU objects)");
  }

  @Tag("long")
  @Test
  void theClockAnotherAssemblerAndASecondOutputAreNeverStale() throws IOException {
    workdir.write("app/plain.c", "int one(void) { return 1; }\n");
    workdir.write("app/own.c", "const char* saved = __TIMESTAMP__;\n");
    workdir.write("app/clock.c", "const char* built = __TIME__;\n");
    image(
        "trixie",
        """
        for time in 1 99; do
          touch -d @$time own.c && gcc -c own.c -o direct.o
          ccache gcc -c own.c -o k.o && cmp direct.o k.o || exit
          rm -f k.dwo && ccache gcc -g -gsplit-dwarf -c plain.c -o k.o && [[ -s k.dwo ]] || exit
        done
        printf '#!/bin/sh\\nexit 7\\n' >broken && chmod +x broken
        ccache gcc -c plain.c -o k.o
        cp broken /usr/local/bin/as
        if bash -c 'source /varve/steps.sh; ccache gcc -c plain.c -o k.o'; then exit 1; fi
        rm /usr/local/bin/as
        unset SOURCE_DATE_EPOCH
        ccache gcc -c clock.c -o k.o && mv k.o /early.o && sleep 1
        ccache gcc -c clock.c -o k.o
        if cmp /early.o k.o; then exit 1; fi
        """);

    assertThat(counts()).contains("compilations");
  }

  @Tag("long")
  @Test
  void whatThePreprocessorDoesNotShowIsNeverStale() throws IOException {
    workdir.write("app/plain.c", "int one(void) { return 1; }\n");
    workdir.write("app/user.cpp", "import m;\nint value() { return v; }\n");
    workdir.write("app/dated.c", "#include \"dated.h\"\nconst char* saved = SAVED;\n");
    workdir.write("app/dated.h", "#define SAVED __TIMESTAMP__\n");
    image(
        "trixie",
        """
        same() { "$@" -o k.o && mv k.o direct.o && rm -f notes && ccache "$@" -o k.o && cmp direct.o k.o || exit; }
        printf '#!/bin/sh\\nexec gcc $EXTRA "$@"\\n' >wrapper && chmod +x wrapper
        for round in '1 -fno-function-sections' '2 -ffunction-sections'; do
          read -r value flag <<<"$round"
          echo "export module m; export constexpr int v = $value;" >m.cppm
          clang++-17 -std=c++20 --precompile m.cppm -o m.pcm
          same clang++-17 -std=c++20 -fmodule-file=m=m.pcm -c user.cpp
          echo "$flag" >flags.cfg && same clang-17 --config ./flags.cfg -c plain.c
          echo "--defsym X=$value" >as.rsp && same gcc -Wa,@as.rsp -c plain.c
          EXTRA=$flag same ./wrapper -c plain.c
          CCC_OVERRIDE_OPTIONS="#+$flag" same clang-17 -c plain.c
          touch -d "@$value" dated.c && same gcc -c dated.c
          same gcc -aux-info notes -c plain.c && [[ -s notes ]] || exit
        done
        """);

    assertThat(counts()).isEqualTo("had 0 of 14 compilations");
  }

  @Tag("long")
  @Test
  void aVariableThatNoCompilerReadsKeepsItsHitsAndASecretIsNotKept() throws IOException {
    workdir.write("app/plain.c", "int one(void) { return 1; }\n");
    image(
        "trixie",
        """
        if grep -rqFf /run/secrets/token $CCACHE_DIR; then exit 1; fi
        for commit in a b; do rm -f plain.o && COMMIT=$commit ccache gcc -march=native -c plain.c && [[ -s plain.o ]] || exit; done
        echo "const char* token = \\"$(</run/secrets/token)\\";" >token.c && ccache gcc -c token.c
        """);
    Path file = workdir.path("image.yaml");
    Files.writeString(
        file,
        Files.readString(file)
            .replace("    ccache: true\n", "    ccache: true\n    secrets: [token]\n"));
    String secret = "--secret=token=" + workdir.write("token", "t0k3n-9f8e7d6c5b4a");

    assertThat(counts(secret)).isEqualTo("had 1 of 3 compilations");
    workdir.write("app/unique", app + " again");
    assertThat(counts(secret)).isEqualTo("had 1 of 3 compilations");
  }

  @Tag("long")
  @Test
  void aSandboxThatForbidsTracingStillGivesTheCompilersObject() throws IOException {
    image(
        "trixie",
        """
        hipcc $HIP_TARGETS_FLAGS -cuid=one -c kernel.hip -o k.o && mv k.o /direct.o
        # A process can have only one tracer.
        /.varve/toolbox observe /dev/null bash -c 'source /varve/steps.sh
          ccache hipcc $HIP_TARGETS_FLAGS -cuid=one -c kernel.hip -o k.o'
        cmp /direct.o k.o
        """);

    assertThat(counts()).endsWith("could not be split by GPU: 1");
  }

  @Tag("long")
  @Test
  void aChangedLibraryOfTheCompilerIsAMiss() throws IOException {
    image("trixie", "ccache hipcc --offload-arch=gfx90a -c kernel.hip");
    Path file = workdir.path("image.yaml");
    String patch =
        "  - {name: patch, parameters: {level: 1}, run: 'echo $PARAM_LEVEL >>$(realpath /usr/lib/llvm-*/lib/libclang-cpp.so.* | head -1)'}\n";
    Files.writeString(
        file, Files.readString(file).replace("  - name: " + app, patch + "  - name: " + app));
    String missed = "had 0 of 1 GPU objects, 0 of 1 host objects";

    assertThat(counts()).isEqualTo(missed);
    assertThat(counts("--set=patch.level=2")).isEqualTo(missed);
  }
}
