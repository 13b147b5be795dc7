package dev.varve.sandbox.runc;

import dev.varve.sandbox.LinuxSandboxContract;
import dev.varve.sandbox.RootfsLayer;
import dev.varve.sandbox.Runner;
import dev.varve.store.Store;
import dev.varve.testing.TestBase;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

class NativeSandboxIT extends LinuxSandboxContract {
  private static Store store;
  private static NativeRunner shared;

  @BeforeAll
  static void open(@TempDir Path folder) throws IOException {
    store = Store.open(folder);
    shared = new NativeRunner(store, System.getenv());
  }

  @AfterAll
  static void clear() throws IOException {
    try (Store unused = store) {
      shared.close();
      shared.clear(true, false);
    }
  }

  @Override
  protected Runner newRunner() {
    return shared;
  }

  @Override
  protected List<RootfsLayer> base() throws IOException {
    return List.of(TestBase.layer());
  }
}
