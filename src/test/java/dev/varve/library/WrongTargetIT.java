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
  private final Workdir workdir;

  WrongTargetIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
    Files.write(workdir.path("libgfx906.so"), Fixtures.read("rocm/libgfx906.so"));
  }

  @Test
  void failsUntilTheTargetIsTheOneItWasBuiltFor() throws IOException {
    workdir.image(
        """
        targets: [gfx1100]
        allow: [missing-library]
        layers:
          - name: project
            hip: true
            sources: [libgfx906.so]
            run: cp libgfx906.so /usr/local/lib
        """);

    assertThat(workdir.build().failedWith(1))
        .contains("/usr/local/lib/libgfx906.so has no code for gfx1100: it was built for gfx906");
    assertThat(workdir.path("out/index.json")).doesNotExist();
    assertThat(workdir.varve("plan", workdir.path("image.yaml")).succeeded().out())
        .as("a layer that failed is not cached")
        .containsPattern("project .* build");
    assertThat(workdir.build("--targets", "gfx906").built()).containsExactly("project");
  }

  @Test
  void failsInsideAnExportedWheelToo() throws IOException {
    try (ZipOutputStream wheel =
        new ZipOutputStream(Files.newOutputStream(workdir.path("old-1.0.whl")))) {
      wheel.putNextEntry(new ZipEntry("old/kernels.so"));
      Files.copy(workdir.path("libgfx906.so"), wheel);
    }
    workdir.image(
        """
        targets: [gfx1100]
        layers:
          - {name: wheel, hip: true, sources: [old-1.0.whl], run: test -f old-1.0.whl, export: "*.whl"}
        """);

    assertThat(workdir.build("--export", workdir.path("wheelhouse")).failedWith(1))
        .contains("old-1.0.whl/old/kernels.so has no code for gfx1100: it was built for gfx906");
    assertThat(workdir.path("wheelhouse/old-1.0.whl")).doesNotExist();
  }
}
