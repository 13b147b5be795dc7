package dev.varve.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.TestRegistry;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The tar.gz and the action's script, which exist once Maven has packaged the project. */
class DistributionIT {
  private Workdir box;
  private Path varve;

  @BeforeEach
  void unpack(@TempDir Path folder) throws IOException {
    box = Workdir.withoutEngine(folder);
    Files.createDirectories(box.path("un packed"));
    box.run(
            "tar",
            "-xzf",
            Path.of(System.getProperty("varve.archive")),
            "-C",
            "un packed",
            "--strip-components=1")
        .succeeded();
    varve =
        Files.createSymbolicLink(
            Files.createDirectory(box.path("bin")).resolve("varve"),
            Path.of("../un packed/bin/varve"));
    box.environment().put("JAVA_HOME", System.getProperty("java.home"));
    box.environment().put("XDG_CACHE_HOME", box.path("cache").toString());
    box.write("root/etc/os-release", "ID=debian\n");
    box.run("tar", "-cf", "base.tar", "-C", "root", ".").succeeded();
    box.write("image.yaml", "base: {rootfs: base.tar}\nlayers: []\n");
  }

  @Test
  void keepsAClassArchiveAndDoesWithoutADamagedOne() throws IOException {
    String digest = box.run(varve, "build", "image.yaml", "--output", "out", "--json").digest();
    box.run(varve, "build", "image.yaml", "--output", "out").succeeded();
    List<Path> archives;
    try (Stream<Path> files = Files.list(box.path("cache/varve-jvm"))) {
      archives = files.toList();
    }
    assertThat(archives).hasSize(1);
    assertThat(archives.get(0)).hasExtension("jsa").isNotEmptyFile();

    Files.delete(archives.get(0));
    Files.writeString(archives.get(0), "damaged");
    box.environment().put("JAVA_OPTS", "-XX:+UseParallelGC -Xms400m");

    assertThat(box.run(varve, "build", "image.yaml", "--output", "out").out())
        .isEqualTo(digest + "\n");
    assertThat(box.run(varve, "--version").succeeded().err()).isEmpty();
  }

  @Test
  void saysWhenJavaIsMissingOrOld() throws IOException {
    box.environment().put("JAVA_HOME", box.path("jdk").toString());
    assertThat(box.run(varve, "--version").failedWith(1))
        .contains("Java 17 or later", "found none");

    box.write("jdk/bin/java", "#!/bin/sh\necho 'openjdk version \"1.8.0_402\"' >&2\n")
        .toFile()
        .setExecutable(true);
    assertThat(box.run(varve, "--version").failedWith(1)).contains("found Java 8");
  }

  @Test
  void theActionPassesOnItsInputsAndSetsItsOutputs() throws IOException {
    Path action = Path.of("scripts/action").toAbsolutePath();
    box.environment()
        .putAll(
            Map.of(
                "PATH",
                varve.getParent() + ":" + System.getenv("PATH"),
                "GITHUB_OUTPUT",
                box.path("outputs").toString(),
                "GITHUB_STEP_SUMMARY",
                box.path("summary").toString(),
                "INPUT_FILE",
                "image.yaml",
                "INPUT_CACHE",
                TestRegistry.address() + "/action/" + UUID.randomUUID(),
                "INPUT_PUSH",
                TestRegistry.address() + "/action/app:1\n",
                "INPUT_ARGUMENTS",
                "--store=$(a) b\n\n"));

    box.run(action, "plan").succeeded();
    box.run(action, "build").succeeded();
    box.run(action, "plan").succeeded();

    assertThat(box.path("outputs"))
        .content()
        .containsSubsequence(
            "\"layer\":\"base\"", "missing=true", "digest=sha256:", "digests={}", "missing=false");
    assertThat(box.path("summary")).content().contains("### image.yaml", "/action/app:1`");
    assertThat(box.path("$(a) b")).isDirectory();
  }

  @Test
  void theActionSummarisesTheFindingsOfAStrictBuildAndFails() throws IOException {
    Workdir job = Workdir.in(box.path("strict"));
    job.image("strict: true\nlayers: [{name: a, run: ln -s /gone /my_link}]");
    job.environment()
        .putAll(
            Map.of(
                "PATH",
                varve.getParent() + ":" + System.getenv("PATH"),
                "GITHUB_OUTPUT",
                job.path("outputs").toString(),
                "GITHUB_STEP_SUMMARY",
                job.path("summary").toString(),
                "INPUT_FILE",
                "image.yaml"));

    job.run(Path.of("scripts/action").toAbsolutePath(), "build").failedWith(1);

    assertThat(job.path("summary")).content().contains("- :warning: /my\\_link is a link to /gone");
  }
}
