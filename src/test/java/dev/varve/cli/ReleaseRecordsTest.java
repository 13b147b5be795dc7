package dev.varve.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a release is traced by, and handed on as: its lock, provenance, archive and diff. */
class ReleaseRecordsTest {
  private Workdir workdir;
  private String commit;

  @BeforeEach
  void commitAProject(@TempDir Path folder) throws IOException {
    workdir = Workdir.withoutEngine(folder);
    workdir.write("project/text", "first");
    commit =
        sh("cd project && git init -q && git add . && git -c user.name=A -c user.email=a@b.test commit -qm one && git rev-parse HEAD")
            .strip();
  }

  private String sh(String script) throws IOException {
    return workdir.run("sh", "-ec", script).succeeded().out();
  }

  private Path image(String layers) throws IOException {
    Path base = Path.of("src/test/resources/dev/varve/released/1ea67a7/base.tar").toAbsolutePath();
    return workdir.write("image.yaml", "base: {rootfs: %s}\nlayers: [%s]".formatted(base, layers));
  }

  @Test
  void aShortHashIsPinnedWhole() throws IOException {
    Path file =
        image(
            "{name: app, files: [{from: {git: 'file://%s', commit: '%s'}, to: /app}]}"
                .formatted(workdir.path("project"), commit.substring(0, 8)));
    workdir.varve("lock", file).succeeded();
    workdir.varve("build", file, "--locked", "--rootfs", workdir.path("root")).succeeded();

    assertThat(workdir.path("image.lock")).content().contains(commit);
    assertThat(workdir.path("root/app/text")).hasContent("first");
  }

  @Test
  void aNetworkIsNotBlamedOnTheLock() throws IOException {
    Path file = image("{name: app, network: true, run: ':'}");
    workdir.varve("lock", file).succeeded();

    assertThat(workdir.varve("build", file, "--locked", "--no-output").failedWith(1))
        .contains("'network: true'", "under 'sources'")
        .doesNotContain("up to date");
  }

  @Test
  void theProvenanceHasALocalSourcesCommitAndHash() throws IOException {
    JsonNode clean = origin("clean");
    workdir.write("project/text", "second");
    JsonNode edited = origin("edited");

    assertThat(clean.path("gitCommit").asText()).isEqualTo(commit);
    assertThat(clean.path("sha256").asText()).hasSize(64);
    assertThat(edited.path("sha256")).isNotEqualTo(clean.path("sha256"));
  }

  private JsonNode origin(String layout) throws IOException {
    Path file = image("{name: app, files: [{from: project, to: /app}]}");
    workdir.varve("build", file, "--attest", "-o", workdir.path(layout)).succeeded();
    return workdir
        .run("sh", "-c", "cat $(grep -l resolvedDependencies " + layout + "/blobs/sha256/*)")
        .json()
        .findValue("resolvedDependencies")
        .valueStream()
        .filter(each -> each.path("name").asText().equals("app"))
        .findFirst()
        .orElseThrow()
        .path("digest");
  }

  @Test
  void anArchiveListsItsFoldersFirstAsApptainerNeeds() throws IOException {
    workdir.varve("build", image(""), "--archive", workdir.path("a.tar")).succeeded();

    assertThat(sh("tar tf a.tar").lines()).startsWith("blobs/", "blobs/sha256/");
  }

  @Test
  void aLongDiffStartsWithASummary() throws IOException {
    for (int i = 0; i < 50; i++) {
      Files.writeString(workdir.path("project/more-" + i), "1234567890");
    }
    workdir.varve("build", image(""), "-o", workdir.path("small")).succeeded();
    Path full = image("{name: app, files: [{from: project, to: /opt/app}]}");
    workdir.varve("build", full, "-o", workdir.path("full")).succeeded();

    assertThat(workdir.varve("diff", workdir.path("full"), workdir.path("small")).out())
        .startsWith("Summary\n")
        .contains("/opt/app/: 51 files, -505 B");
  }
}
