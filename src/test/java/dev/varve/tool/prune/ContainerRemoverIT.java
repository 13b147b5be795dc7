package dev.varve.tool.prune;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.sandbox.docker.Engines;
import dev.varve.sandbox.docker.Owner;
import dev.varve.testing.TestEngine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ContainerRemoverIT {
  @TempDir Path folder;

  @Test
  void removesOneTreeWithNoImageButItsOwn() throws Exception {
    Path root = Files.createDirectory(folder.toRealPath().resolve("root"));
    Path tree = Files.createDirectories(root.resolve("opt/-a $(b) *"));
    Path kept = Files.createFile(Files.createDirectories(root.resolve("opt/kept")).resolve("file"));
    Files.createSymbolicLink(tree.resolve("link"), Path.of("../kept"));

    try (Engines engines = engines()) {
      try (ContainerRemover remover = remover(root, engines)) {
        remover.remove(tree);
      }
      engines.get().clear(false, false);
    }

    assertThat(tree).doesNotExist();
    assertThat(kept).exists();
  }

  /** The container goes on seeing the old folder, as an engine in another namespace would. */
  @Test
  void refusesWhenTheEngineSeesAnotherFolder() throws Exception {
    Path root = Files.createDirectory(folder.toRealPath().resolve("root"));
    Files.createFile(root.resolve("file"));

    try (Engines engines = engines()) {
      try (ContainerRemover remover = remover(root, engines)) {
        remover.remove(root.resolve("nothing"));
        Files.move(root, folder.resolve("moved"));
        Files.createDirectory(root);

        assertThatThrownBy(() -> remover.remove(root.resolve("file")))
            .hasMessageContaining("sees another folder");
      }
      engines.get().clear(false, false);
    }
    assertThat(folder.resolve("moved/file")).exists();
  }

  private static ContainerRemover remover(Path root, Engines engines) throws IOException {
    return new ContainerRemover(HostRoot.permit(root, Map.of(), false), engines);
  }

  private Engines engines() throws Exception {
    Owner owner = new Owner(UUID.randomUUID().toString(), "test", session -> true);
    return new Engines(
        Map.of("DOCKER_HOST", TestEngine.host()), folder.resolve("engine"), owner, notice -> {});
  }
}
