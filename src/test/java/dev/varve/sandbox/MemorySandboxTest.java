package dev.varve.sandbox;

import java.util.List;

class MemorySandboxTest extends SandboxContract {
  @Override
  protected Runner newRunner() {
    return new MemoryRunner();
  }

  @Override
  protected List<RootfsLayer> base() {
    return List.of();
  }
}
