package dev.varve.tool.prune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.InputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Only the decision is tested on the real root. Nothing here may hand that root to a pruner. */
class HostRootTest {
  private static final Path REAL = Path.of("/");

  @TempDir Path folder;

  @Test
  void refusesTheRealRootHoweverItIsSpelled() throws IOException {
    Path link = Files.createSymbolicLink(folder.resolve("link"), REAL);
    try {
      for (Path root : List.of(REAL, link, Path.of("/tmp/.."), Path.of("/./"))) {
        assertThatThrownBy(() -> HostRoot.permit(root, Map.of(), false))
            .isInstanceOf(InputException.class)
            .hasMessageContaining("--force");
      }
    } finally {
      // No recursive clean-up should ever meet this link.
      Files.delete(link);
    }
  }

  @Test
  void takesNoOtherSignOfCiForAHostedRunner() {
    Map<String, String> selfHosted =
        Map.of("CI", "true", "GITHUB_ACTIONS", "true", "RUNNER_ENVIRONMENT", "self-hosted");

    assertThatThrownBy(() -> HostRoot.permit(REAL, selfHosted, false))
        .isInstanceOf(InputException.class);
  }

  @Test
  void permitsAHostedRunnerForceOrAnotherFolder() throws IOException {
    Map<String, String> hosted = Map.of("RUNNER_ENVIRONMENT", "github-hosted");

    assertThat(HostRoot.permit(REAL, hosted, false).path()).isEqualTo(REAL);
    assertThat(HostRoot.permit(REAL, Map.of(), true).path()).isEqualTo(REAL);
    assertThat(HostRoot.permit(folder, Map.of(), false).path()).isEqualTo(folder.toRealPath());
  }

  @Test
  void refusesWhatIsNoFolder() {
    for (Path root : List.of(folder.resolve("missing"), Path.of(""))) {
      assertThatThrownBy(() -> HostRoot.permit(root, Map.of(), true))
          .hasMessageContaining("not a folder");
    }
  }
}
