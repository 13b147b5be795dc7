package dev.varve.input.packages;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.PipIndex;
import dev.varve.testing.PipLayer;
import dev.varve.testing.TestBase;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** uv writes the lock files, and what it installs from them is the judge. */
class PythonLockFilesIT {
  private static final String PROJECT =
      """
      [project]
      name = "top"
      version = "1"
      requires-python = ">=3.9"
      dependencies = ["app[fast]", "windows; sys_platform == 'win32'", "forked<2; python_version < '3.11'", "forked>=2; python_version >= '3.11'"]
      optional-dependencies = {cpu = ["kern==1.0"], rocm = ["kern==2.0"]}
      [dependency-groups]
      test = ["checker"]
      served = ["server"]
      [tool.uv]
      default-groups = ["served"]
      conflicts = [[{extra = "cpu"}, {extra = "rocm"}]]
      """;
  private static final String LIST = "ls %s | grep dist-info";

  private static PipIndex index;
  @TempDir static Path project;

  @BeforeAll
  static void lockWithUv() throws IOException {
    index = new PipIndex();
    index.wheel(
        "app",
        "1.0",
        "Provides-Extra: fast\nRequires-Dist: lib\nRequires-Dist: booster; extra == 'fast'\nRequires-Dist: built\n");
    for (String name :
        List.of("lib", "booster", "windows", "checker", "server", "forked", "kern")) {
      index.wheel(name, "1.0", "");
    }
    index.wheel("forked", "2.0", "");
    index.wheel("kern", "2.0", "");
    index.sdist("built", PipIndex.project("built", "[]", "[]", "'made'"));
    Workdir.in(project).write("pyproject.toml", PROJECT);
    uv("lock");
    uv("export --format pylock.toml --extra rocm --output-file pylock.toml");
    index.wheel("lib", "2.0", "");
  }

  @AfterAll
  static void close() throws IOException {
    index.close();
  }

  private static void uv(String arguments) throws IOException {
    String python = TestBase.cache().resolve("conda/new-pip/bin/python3").toString();
    Workdir.in(project)
        .run(
            "sh",
            "-ec",
            "uv %s --no-cache --no-python-downloads --python %s --default-index %s"
                .formatted(arguments, python, index.url("simple")))
        .succeeded();
  }

  private static Workdir image(Path folder, String pip) throws IOException {
    Workdir workdir = Workdir.in(folder);
    workdir.image(
        "layers: [%s, {name: app, sources: [{path: %s, ignore: [.venv]}], pip: {%s}}]"
            .formatted(PipLayer.yaml(), project, pip));
    return workdir;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      requirements: uv.lock, extras: cpu, groups: test | --extra cpu --group test
      requirements: pylock.toml | --extra rocm
      """)
  void aLockFileGivesWhatUvInstalls(String pip, String options, @TempDir Path folder)
      throws IOException {
    uv("sync --frozen " + options);
    String wanted =
        Workdir.in(project).run("sh", "-c", LIST.formatted(".venv/lib/*/site-packages")).out();

    assertThat(image(folder, pip).inImage(LIST.formatted("/usr/local/lib/python3*/dist-packages")))
        .isEqualTo(wanted)
        .contains("lib-1.0", "forked-2.0", "built-0.3", "server-1.0");
  }

  @Test
  void aWrongHashOrExtraIsRefusedAndConstraintsHold(@TempDir Path folder) throws IOException {
    Workdir workdir = image(folder, "requirements: uv.lock, extras: cuda");
    assertThat(workdir.build().failedWith(1)).contains("no extra 'cuda'; it has: cpu, rocm");

    Files.writeString(
        project.resolve("pylock.wrong.toml"),
        Files.readString(project.resolve("pylock.toml"))
            .replaceAll("(any.whl.*sha256 = .)\\w{8}", "$100000000"));
    assertThat(image(folder, "requirements: pylock.wrong.toml").build().failedWith(1))
        .contains("DO NOT MATCH THE HASHES");

    Files.writeString(project.resolve("limits.txt"), "lib<2\nkern<2\n");
    image(
        folder, "packages: lib, constraints: limits.txt, index-url: '" + index.url("simple") + "'");
    assertThat(workdir.inImage(LIST.formatted("/usr/local/lib/python3*/dist-packages")))
        .isEqualTo("lib-1.0.dist-info\n");
  }
}
