package dev.varve.library;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Fixtures;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The compile cache for each GPU, with Clang 23. */
class NewOffloadDriverIT extends OnHipProject {
  @Tag("long")
  @Test
  void objectsAreTheCompilersAndAnotherGpuCompilesAlone() throws IOException {
    withClang23(
        """
        compare() {
          set -- "${clang[@]}" -cuid=one -MD -c "$@" kernel.hip -o k.o
          "$@" 2>direct.log && mv k.o direct.o && mv k.d direct.d || exit
          ccache "$@" 2>k.log && cmp direct.o k.o && cmp direct.d k.d && diff direct.log k.log || exit
        }
        compare -O2 -Wall --offload-arch=gfx90a
        compare -O2 -Wall --offload-arch=gfx90a,gfx1100
        compare -g --offload-compress --offload-arch=gfx90a:xnack+,gfx90a:xnack-
        cp k.o /k.o
        """,
        "gfx90a");

    assertThat(counts()).isEqualTo("had 1 of 5 GPU objects, 1 of 3 host objects");
  }

  @Tag("long")
  @Test
  void aGpusJobCompilesThatGpuAloneAndStopsWhereItCannot() throws IOException {
    withClang23(
        """
        ccache "${clang[@]}" $HIP_TARGETS_FLAGS -c kernel.hip -o /k.o
        ccache "${clang[@]}" $HIP_TARGETS_FLAGS -fgpu-rdc -c kernel.hip -o /unlinked.o
        """,
        "gfx90a, gfx1100");
    build("clang").succeeded();

    assertThat(build(app + "@gfx90a").succeeded().err())
        .contains("0 of 1 GPU objects", "the job for gfx90a stops");
    assertThat(counts())
        .startsWith("had 0 of 1 compilations, 1 of 2 GPU objects, 1 of 1 host objects");
  }

  private void withClang23(String script, String targets) throws IOException {
    workdir.write("app/clang23.h", new String(Fixtures.read("rocm/clang23.h"), UTF_8));
    image(
        "forky",
        """
        bitcode=$(echo /usr/lib/llvm-21/lib/clang/*/amdgcn/bitcode)
        clang=(clang++-23 -include ./clang23.h "--rocm-device-lib-path=$bitcode")
        """
            + script);
    String layer =
        """
        - name: clang
          packages:
            install: [clang-23, clang-tools-23, lld-23, llvm-23]
            repositories: [{suite: sid, priority: 400}]
        """;
    workdir.write(
        "image.yaml",
        Files.readString(workdir.path("image.yaml"))
            .replace("gfx90a, gfx1100]", targets + "]")
            .replace("  - name: " + app, layer.indent(2) + "  - name: " + app));
  }
}
