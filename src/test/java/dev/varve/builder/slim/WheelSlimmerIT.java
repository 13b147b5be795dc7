package dev.varve.builder.slim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Fixtures;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Python's own tools make the wheel, and judge the result. */
class WheelSlimmerIT {
  private static final String NAME = "demo-1.0-py3-none-any.whl";

  private final Workdir workdir;

  WheelSlimmerIT(@TempDir Path folder) throws IOException {
    workdir = Workdir.withoutEngine(folder);
    for (String kernels : List.of("a,\"é\"_gfx90a.dat", "b,c_gfx1100.dat")) {
      workdir.write("demo-1.0/demo/rocblas/library/" + kernels, "kernels");
    }
    Path library = workdir.write("demo-1.0/demo/lib,two.so", "");
    Files.write(library, Fixtures.read("rocm/libtwo.so")).toFile().setExecutable(true);
    workdir.write(
        "demo-1.0/demo-1.0.dist-info/METADATA",
        "Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n");
    workdir.write(
        "demo-1.0/demo-1.0.dist-info/WHEEL",
        "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
    python("wheel", "pack", "demo-1.0");
  }

  @Test
  void itsRecordHoldsAndPipInstallsIt() throws IOException {
    workdir
        .varve(
            "slim",
            workdir.path(NAME),
            "--targets",
            "gfx1100,gfx90a",
            "--each",
            "-o",
            workdir.path("out"))
        .succeeded();

    python("wheel", "unpack", "--dest", "unpacked", "out/gfx1100/" + NAME);
    python("pip", "install", "--no-index", "--target", "site", "out/gfx1100/" + NAME);
    assertThat(workdir.path("site/demo/rocblas/library").toFile().list())
        .containsExactly("b,c_gfx1100.dat");
    assertThat(workdir.path("site/demo/lib,two.so")).isExecutable();
    assertThat(Files.size(workdir.path("site/demo/lib,two.so"))).isLessThan(30_000);
    assertThat(workdir.path("unpacked/demo-1.0/demo-1.0.dist-info/RECORD"))
        .content(UTF_8)
        .doesNotContain("gfx90a")
        .hasLineCount(6);
    assertThat(workdir.path("site/demo-1.0.dist-info/varve-slim.json"))
        .content()
        .contains("[\"gfx1100\"]", "sha256:");
  }

  @Test
  void itIsTheSameInAnotherTimeZoneAndAfterASecondCut() throws IOException {
    workdir
        .varve("slim", workdir.path(NAME), "--targets", "gfx1100", "-o", workdir.path("once"))
        .succeeded();
    Path once = workdir.path("once/" + NAME);

    workdir
        .run(
            workdir.process(
                List.of("-Duser.timezone=Asia/Tokyo"),
                "slim",
                workdir.path(NAME),
                "--targets",
                "gfx1100",
                "-o",
                workdir.path("far")))
        .succeeded();
    workdir.varve("slim", once, "--targets", "gfx1100", "-o", workdir.path("twice")).succeeded();

    assertThat(workdir.path("far/" + NAME)).hasSameBinaryContentAs(once);
    assertThat(workdir.path("twice/" + NAME)).hasSameBinaryContentAs(once);
  }

  @Test
  void theOriginalIsNeverReplaced() {
    assertThat(
            workdir
                .varve("slim", workdir.path(NAME), "--targets", "gfx1100", "-o", workdir.path("."))
                .failedWith(2))
        .contains("would replace");
  }

  private void python(String... arguments) throws IOException {
    workdir
        .run(Stream.concat(Stream.of("/usr/bin/python3", "-m"), Stream.of(arguments)).toArray())
        .succeeded();
  }

  @Test
  void oddNamesSurvive() throws IOException {
    workdir.write("demo-1.0/demo-1.0.dist-info/RECORD.txt", "kept");
    workdir.write("demo-1.0/demo/two\nlines", "kept");
    python("wheel", "pack", "demo-1.0");

    workdir
        .varve("slim", workdir.path(NAME), "--targets", "gfx1100", "-o", workdir.path("out"))
        .succeeded();
    python("pip", "install", "--no-index", "--target", "site", "out/" + NAME);

    assertThat(workdir.path("site/demo-1.0.dist-info/RECORD.txt")).hasContent("kept");
    assertThat(
            workdir
                .run(
                    "/usr/bin/python3",
                    "-c",
                    "import csv, io, sys, zipfile; z = zipfile.ZipFile(sys.argv[1]);"
                        + " print({row[0] for row in csv.reader(io.StringIO(z.read('demo-1.0.dist-info/RECORD').decode()))} ^ set(z.namelist()))",
                    "out/" + NAME)
                .succeeded()
                .out())
        .isEqualTo("set()\n");
  }
}
