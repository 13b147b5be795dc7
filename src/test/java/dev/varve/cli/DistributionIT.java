package dev.varve.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.oci.Digest;
import dev.varve.testing.FaultyRegistry;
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
            "\"layer\":\"base\"", "missing=true", "digest=sha256:", "digests={}", "missing=false")
        .contains("wave=[[\"base\",\"\"]]\n", "digest-members=\n");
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

  @Test
  void theActionLogsInWithAJsonKeyAndNoDockerAndForAForkWritesNothing() throws IOException {
    String key = "{\n  \"private_key\": \"a:b\"\n}";
    try (FaultyRegistry registry = new FaultyRegistry()) {
      registry.requireToken("_json_key", key);
      box.write("bin/docker", "#!/bin/sh\nexit 127\n").toFile().setExecutable(true);
      box.write("docker/config.json", "{}");
      inAJob(
          "INPUT_REGISTRY=" + registry.address(),
          "INPUT_USERNAME=_json_key",
          "INPUT_PASSWORD=" + key,
          "INPUT_CACHE=" + registry.address() + "/cache",
          "INPUT_PUSH=" + registry.address() + "/app:1",
          "FROM_FORK=true");
      Path action = Path.of("scripts/action").toAbsolutePath();

      box.run(action, "plan").succeeded();
      box.environment().put("INPUT_ARGUMENTS", "--output=out");
      box.run(action, "build").succeeded();

      assertThat(box.path("outputs")).content().contains("missing=false", "digest=sha256:");
      assertThat(registry.server().requests("^(POST|PUT|PATCH)")).isEmpty();
      box.environment().put("FROM_FORK", "false");
      box.run(action, "build").succeeded();
      assertThat(registry.manifest("app", "1")).isPresent();
      assertThat(box.path("docker/config.json")).hasContent("{}");
    }
  }

  @Test
  void theActionInstallsAReleaseThatKeepsToItsOwnJavaAndSparesTheJobs() throws IOException {
    Path archive = Path.of(System.getProperty("varve.archive"));
    byte[] bytes = Files.readAllBytes(archive);
    box.write(
            "bin/gh",
            "#!/bin/sh\ncp '%s' varve.tar.gz; echo '%s  varve.tar.gz' >SHA256SUMS\n"
                .formatted(archive, Digest.of(bytes).hex()))
        .toFile()
        .setExecutable(true);
    inAJob("RELEASE=v0.1.0", "REPOSITORY=owner/varve", "GITHUB_PATH=" + box.path("path"));

    box.run(Path.of("scripts/action").toAbsolutePath(), "install").succeeded();

    Path own = box.write("host/usr/lib/jvm/the job's/release", "");
    Path other = box.write("host/usr/lib/jvm/other/release", "");
    box.environment().put("JAVA_HOME", box.path("host/usr/lib/jvm/the job's").toString());
    String installed = Files.readString(box.path("path")).strip() + "/varve";
    assertThat(box.run(installed, "--version").succeeded().out()).contains("0.1.0");
    box.run(installed, "prune-host", "--root", box.path("host"), "--yes").succeeded();
    assertThat(own).exists();
    assertThat(other).doesNotExist();
    assertThat(Path.of("action.yml"))
        .content()
        .contains("set-default: false", "settings-path: ${{ runner.temp }}");
  }

  @Test
  void theManualsGitLabJobsLogInAndPlanAChildPipelineWithTheSameSetUp() throws IOException {
    String manual = Files.readString(Path.of("docs/ci.md"));
    box.write("ci/wave.jq", manual.replaceFirst("(?s).*```jq\n(.*?)```.*", "$1"));
    String login = manual.replaceFirst("(?s).*(export DOCKER_AUTH_CONFIG=[^\n]*).*", "$1");
    String plan =
        manual.replaceFirst("(?s).*- (varve plan [^\n]*)\n *- (jq -f [^\n]*).*", "$1\n$2");
    try (FaultyRegistry registry = new FaultyRegistry()) {
      registry.requireToken("gitlab-ci-token", "job");
      inAJob(
          "CI_REGISTRY=" + registry.address(),
          "CI_REGISTRY_IMAGE=" + registry.address() + "/group/app",
          "CI_REGISTRY_USER=gitlab-ci-token",
          "CI_REGISTRY_PASSWORD=job");

      box.run("bash", "-ec", "varve lock image.yaml; rm -r store\n" + login + "\n" + plan)
          .succeeded();

      assertThat(box.path("wave.yml"))
          .content()
          .contains("\"include\": \"ci/varve.yml\"", "\"LAYER\": \"base\"");
    }
  }

  private void inAJob(String... variables) {
    box.environment()
        .putAll(
            Map.of(
                "PATH",
                varve.getParent() + ":" + System.getenv("PATH"),
                "RUNNER_TEMP",
                box.path("").toString(),
                "GITHUB_OUTPUT",
                box.path("outputs").toString(),
                "GITHUB_STEP_SUMMARY",
                box.path("summary").toString(),
                "INPUT_FILE",
                "image.yaml"));
    Stream.of(variables)
        .map(text -> text.split("=", 2))
        .forEach(pair -> box.environment().put(pair[0], pair[1]));
  }
}
