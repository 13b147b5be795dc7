package dev.varve.builder.pipeline;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a user is told when a build cannot go on, and what is left afterwards. */
class FailuresIT {
  private Workdir workdir;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    workdir = Workdir.in(folder);
  }

  @Test
  void aFailedStepShowsItsEndAndItsSiblingIsKept() throws IOException {
    workdir.image(
        """
        layers:
          - {name: slow, needs: [], run: sleep 1 && touch /slow}
          - {name: bad, needs: [], run: seq 100 && touch /src/clue && exit 7}
        """);
    workdir.environment().remove("CI");

    String error = workdir.build().failedWith(1);

    assertThat(error)
        .contains("bad failed", "exit code 7", "| 100")
        .doesNotContain("| 1\n", "\tat ");
    Path log = Path.of(error.substring(error.lastIndexOf("The whole log is ") + 17).strip());
    assertThat(Files.readAllLines(log)).hasSize(100);
    assertThat(
            workdir
                .varve("plan", workdir.path("image.yaml"), "--json")
                .layer("slow")
                .path("status")
                .asText())
        .isEqualTo("cached");
    assertThat(
            workdir
                .run(workdir.process(List.of(), "shell", "image.yaml", "bad", "--", "ls"))
                .succeeded()
                .out())
        .isEqualTo("clue\n");
    assertThat(workdir.containers()).isEmpty();
  }

  @Test
  void unrelatedLayersMayNotWriteOnePathDifferently() throws IOException {
    workdir.image(
        """
        layers:
          - {name: one, needs: [], run: echo 1 >/etc/shared && echo x >/etc/same}
          - {name: two, needs: [], run: echo 2 >/etc/shared && echo x >/etc/same}
        """);

    assertThat(workdir.build().failedWith(1))
        .containsPattern("error: (?s).*/etc/shared")
        .containsPattern("error: (?s).*one.*two|error: (?s).*two.*one")
        .doesNotContain("/etc/same");
    assertThat(workdir.path("out")).doesNotExist();
  }

  @Test
  void thePackageDatabaseMayNotChangeOnABranch() throws IOException {
    String layers =
        "layers: [{name: one, needs: [], run: touch /one}, {name: two, needs: [], %s run: echo >>/var/lib/dpkg/status}]";
    workdir.image(layers.formatted(""));
    assertThat(workdir.build().failedWith(1))
        .contains("two changed the package database", "packages: []");

    workdir.image(layers.formatted("packages: [],"));
    workdir.build().succeeded();
  }

  @Test
  void aFailedCheckOrAnIdleEditKeepsTheLayerOutOfTheCache() throws IOException {
    workdir.write("app/file", "text");
    workdir.image("layers: [{name: a, run: touch /a, check: test -e /b}]");
    assertThat(workdir.build().failedWith(1)).contains("its check ended with exit code 1");
    assertThat(workdir.build().failedWith(1)).contains("its check");

    workdir.image(
        "layers: [{name: a, sources: [{path: app}], edits: [{files: file, find: other, replace: x}], run: touch /a}]");
    assertThat(workdir.build().failedWith(1)).contains("an edit matched nothing", "other");
  }

  @Test
  void aChecksWarningIsShownAlsoWhenItsLayerIsCached() throws IOException {
    workdir.image("layers: [{name: a, run: touch /a, check: 'echo varve: warning: it is old'}]");

    assertThat(workdir.build().succeeded().err()).contains("warning: a: it is old");
    assertThat(workdir.build().succeeded().err()).contains("warning: a: it is old");
  }

  @Test
  void secretsReachTheStepAndNoLayerKeyOrLog() throws IOException {
    String secret = "hunter2-hunter2";
    workdir.environment().put("TOKEN", secret);
    workdir.image(
        "layers: [{name: a, secrets: [token], run: cat /run/secrets/token && wc -c </run/secrets/token >/length}]");
    assertThat(workdir.build().failedWith(2)).contains("--secret token=");

    assertThat(workdir.build("--secret", "token=env:TOKEN", "--verbose").succeeded().err())
        .contains("***")
        .doesNotContain(secret);
    assertThat(workdir.inImage("cat /length; [ ! -e /run/secrets ]")).isEqualTo("15\n");
    assertThat(workdir.run("grep", "-r", secret, "store").exit()).isEqualTo(1);

    workdir.image("layers: [{name: a, secrets: [token], run: cp /run/secrets/token /root/.netrc}]");
    assertThat(workdir.build("--secret", "token=env:TOKEN").failedWith(1))
        .contains("wrote the secret 'token' into /root/.netrc");
  }

  @Test
  void anOutOfMemoryKillIsNamed() throws Exception {
    workdir.image(
        "layers: [{name: hog, run: 'echo started; until [ -e /src/go ]; do sleep .1; done; tail /dev/zero'}]");
    Process varve = startUntilOutput();
    String container = workdir.containers().get(0);
    workdir.run("docker", "update", "--memory=64m", "--memory-swap=64m", container).succeeded();
    workdir.run("docker", "exec", container, "touch", "/src/go");

    assertThat(varve.errorReader().lines().collect(joining("\n")))
        .contains("ran out of memory", "memory: {compile:");
    assertThat(varve.waitFor()).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void noContainerOutlivesASignalOrTheRunAfterAKill(boolean kill) throws Exception {
    workdir.image("layers: [{name: slow, run: echo started && sleep 600}]");
    Process varve = startUntilOutput();
    assertThat(workdir.containers()).hasSize(1);

    // A terminal's Ctrl-C takes the same way through the JVM, but is ignored by processes in the
    // background.
    workdir.run("bash", "-c", "kill -" + (kill ? "KILL " : "TERM ") + varve.pid()).succeeded();
    varve.waitFor();
    if (kill) {
      workdir.image("layers: [{name: quick, run: touch /a}]");
      workdir.build().succeeded();
    }

    assertThat(workdir.containers()).isEmpty();
  }

  private Process startUntilOutput() throws IOException {
    Process varve =
        workdir.process(List.of(), "build", "image.yaml", "--output", "out", "--verbose").start();
    assertThat(varve.errorReader().lines().anyMatch(line -> line.endsWith("| started"))).isTrue();
    return varve;
  }
}
