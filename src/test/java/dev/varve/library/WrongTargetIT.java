package dev.varve.library;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Fixtures;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A project that ignores the target list. What hipcc once made stands in for the compiler. */
class WrongTargetIT {
  private final Workdir sandbox;

  WrongTargetIT(@TempDir Path folder) throws IOException {
    sandbox = Workdir.in(folder);
    Files.write(sandbox.path("libgfx906.so"), Fixtures.read("rocm/libgfx906.so"));
  }

  @Test
  void failsUntilTheTargetIsTheOneItWasBuiltFor() throws IOException {
    sandbox.image(
        """
        targets: [gfx1100]
        layers:
          - name: project
            hip: true
            sources: [libgfx906.so]
            run: cp libgfx906.so /usr/local/lib
        """);

    assertThat(sandbox.build().failedWith(1))
        .contains("/usr/local/lib/libgfx906.so has no code for gfx1100: it was built for gfx906");
    assertThat(sandbox.path("out/index.json")).doesNotExist();
    assertThat(sandbox.varve("plan", sandbox.path("image.yaml")).succeeded().out())
        .as("a layer that failed is not cached")
        .containsPattern("project .* build");
    assertThat(sandbox.build("--targets", "gfx906").built()).containsExactly("project");
  }

  @Test
  void failsInsideAnExportedWheelToo() throws IOException {
    try (ZipOutputStream wheel =
        new ZipOutputStream(Files.newOutputStream(sandbox.path("old-1.0.whl")))) {
      wheel.putNextEntry(new ZipEntry("old/kernels.so"));
      Files.copy(sandbox.path("libgfx906.so"), wheel);
    }
    sandbox.image(
        """
        targets: [gfx1100]
        layers:
          - {name: wheel, hip: true, sources: [old-1.0.whl], run: test -f old-1.0.whl, export: "*.whl"}
        """);

    assertThat(sandbox.build("--export", sandbox.path("wheelhouse")).failedWith(1))
        .contains("old-1.0.whl/old/kernels.so has no code for gfx1100: it was built for gfx906");
    assertThat(sandbox.path("wheelhouse/old-1.0.whl")).doesNotExist();
  }
}
