package dev.varve.sandbox.docker;

import dev.varve.sandbox.LinuxSandboxContract;
import dev.varve.sandbox.RootfsLayer;
import dev.varve.sandbox.Runner;
import dev.varve.storage.store.Store;
import dev.varve.testing.TestEngine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

class DockerSandboxIT extends LinuxSandboxContract {
  private static Engines engines;
  private static Store store;

  @BeforeAll
  static void connect(@TempDir Path folder) throws IOException {
    engines = TestEngine.engines();
    store = Store.open(folder);
  }

  @AfterAll
  static void disconnect() throws IOException {
    try (Store unused = store;
        Engines closing = engines) {
      closing.get().clear(true, false);
    }
  }

  @Override
  protected Runner newRunner() {
    return new DockerRunner(engines, store);
  }

  @Override
  protected List<RootfsLayer> base() throws IOException {
    return List.of(EngineFixtures.base());
  }
}
