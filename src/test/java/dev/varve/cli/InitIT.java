package dev.varve.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Builds what init writes, unedited, with Debian's hipcc. Set VARVE_STORE to keep that between
 * runs.
 */
@Tag("long")
class InitIT {
  private static final String PROGRAM =
      """
      #include <hip/hip_runtime.h>
      #include <cmath>
      __global__ void kernel() {}
      int main() { kernel<<<1, 1>>>(); }
      """;

  // Static, so that the tests share the compiler's layer.
  @TempDir private static Path store;

  private final Workdir box;

  InitIT(@TempDir Path folder) throws IOException {
    box = Workdir.in(folder);
    box.useKeptStoreOr(store);
  }

  private Workdir.Outcome initAndBuild() {
    box.varve("init", box.path("app"), "--targets", "gfx1100").succeeded();
    return box.varve(
        "build",
        box.path("app/image.yaml"),
        "--runtime",
        "--slim",
        "--output",
        box.path("out"),
        "--export",
        box.path("exported"));
  }

  @Test
  void buildsAMakefileThatSetsHipPathAndNamesAnotherGpu() throws IOException {
    box.write("app/app.cpp", PROGRAM);
    box.write(
        "app/Makefile",
        """
        export HIP_PATH ?= /opt/rocm/hip
        .PHONY: all test
        all: app test
        app: app.cpp ; $(HIP_PATH)/bin/hipcc --offload-arch=gfx906 -o $@ $<
        test: app ; false
        """);

    assertThat(initAndBuild().succeeded().err()).contains("kernels of /usr/local/bin/app passed");
  }

  @Test
  void buildsAMesonProjectThatCallsHipcc() throws IOException {
    box.write("app/app.hip", PROGRAM);
    box.write(
        "app/meson.options",
        """
        option('hip', type: 'feature', value: 'disabled')
        option('gpu_arch', type: 'string', value: 'gfx906')
        """);
    box.write(
        "app/meson.build",
        """
        project('app', 'cpp')
        hipcc = find_program('hipcc', required: get_option('hip'))
        custom_target(input: 'app.hip', output: 'app', install: true, install_dir: 'bin',
          command: [hipcc, '--offload-arch=' + get_option('gpu_arch'), '-o', '@OUTPUT@', '@INPUT@'])
        """);

    assertThat(initAndBuild().succeeded().err()).contains("kernels of /usr/local/bin/app passed");
  }

  @Test
  void failsIfTheProjectInstallsNoProgram() throws IOException {
    box.write("app/Makefile", "all:\ninstall: ; cp Makefile $(PREFIX)/share\n");

    assertThat(initAndBuild().failedWith(1)).contains("installed no program or library");
    assertThat(box.path("out/index.json")).doesNotExist();
  }

  @Test
  void failsUntilTheSkeletonIsFilledIn() throws IOException {
    box.write("app/app.hip", PROGRAM);

    assertThat(initAndBuild().failedWith(1)).contains("Write the project's build commands");
  }
}
