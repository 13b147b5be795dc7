package dev.varve.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.varve.testing.FaultyRegistry;
import dev.varve.testing.Workdir;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Names that could be layouts or references. An empty registry stands in for Docker Hub. */
class MissingFolderTest {
  private Workdir workdir;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    workdir = Workdir.withoutEngine(folder);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "inspect gone",
        "inspect gone:v1",
        "inspect gone/out",
        "inspect gone --offline",
        "verify gone",
        "diff gone gone"
      })
  void aFailedPullAlsoSaysThatThereIsNoSuchFolder(String line) throws IOException {
    assertThat(run(line).failedWith(1)).contains("gone").endsWith(": there is no such folder\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"./gone", "../gone", "/gone/out", "Gone", "oci:gone", "oci:gone:v1"})
  void soDoesANameThatIsNoReference(String name) throws IOException {
    assertThat(run("inspect " + name).failedWith(2)).endsWith(": there is no such folder\n");
  }

  @Test
  void anArchiveOrAPlainFolderIsCalledWhatItIs() throws IOException {
    Path archive = workdir.write("plain/app.tar", "");
    assertThat(run("inspect " + archive).failedWith(2)).contains("docker-archive:" + archive);
    assertThat(run("inspect " + workdir.path("plain:v1")).failedWith(2))
        .contains("plain: it has no oci-layout file");
  }

  @Test
  void aNameWithARegistryGetsNoTalkOfFolders() throws IOException {
    assertThat(run("inspect docker.io/team/gone:1").failedWith(1))
        .contains("does not exist")
        .doesNotContain("folder");
  }

  private Workdir.Outcome run(String line) throws IOException {
    try (FaultyRegistry hub = new FaultyRegistry()) {
      String mirror = " --mirror https://docker.io/v2=" + hub.server().url("/v2");
      return workdir.varve(Splitter.on(' ').splitToList(line + mirror).toArray());
    }
  }
}
