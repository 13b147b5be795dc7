package dev.varve.library;

import dev.varve.testing.TestBase;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a small HIP project, on real compilers and with an empty compile cache. */
abstract class OnHipProject {
  static final String KERNEL =
      """
      #include <hip/hip_runtime.h>
      #ifdef __gfx90a__
      #include "tuning.h"
      #else
      #define FACTOR 2
      #endif
      static __device__ int calls;
      static __global__ void scale(float* values) { int unused; values[threadIdx.x] *= FACTOR; calls++; }
      void run(float* values) { scale<<<1, 1>>>(values); }
      """;

  // It lasts, since the compilers take minutes to install.
  static final Path STORE = TestBase.cache().resolve("hip-store");

  Workdir workdir;

  /** Names the layer, and so its cache. */
  final String app = "app" + UUID.randomUUID();

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
    workdir.useKeptStoreOr(STORE);
    workdir.write("app/kernel.hip", KERNEL);
    workdir.write("app/tuning.h", "#define FACTOR 3\n");
    workdir.write("app/unique", app);
  }

  void image(String suite, String script) throws IOException {
    workdir.write(
        "image.yaml",
        """
        base: {bootstrap: %s}
        targets: [gfx90a, gfx1100]
        allow: [no-device-code]
        layers:
          - name: hip
            packages: [ccache, cmake, g++, hipcc, libamdhip64-dev, make]
          - name: %s
            hip: true
            ccache: true
            sources: [{path: app}]
            run: |
        %s"""
            .formatted(suite, app, script.indent(6)));
  }

  Workdir.Outcome build(String only, String... options) {
    return workdir.varve(
        Stream.concat(
                Stream.of("build", workdir.path("image.yaml"), "--json", "--only", only),
                Stream.of(options))
            .toArray());
  }

  String counts(String... options) {
    return build(app, options)
        .succeeded()
        .err()
        .replaceFirst("(?s).*] ccache (.*?)\n.*", "$1")
        .replaceAll(" \\(\\d+%\\)", "");
  }

  String contentFromAnEmptyCache() throws IOException {
    Path file = workdir.path("image.yaml");
    Files.writeString(
        file, Files.readString(file).replace("run: |\n", "run: |\n      rm -rf $CCACHE_DIR/*\n"));
    return content();
  }

  String content() {
    return build(app).layer(app).path("content").asText();
  }
}
