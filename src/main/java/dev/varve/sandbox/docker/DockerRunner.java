package dev.varve.sandbox.docker;

import dev.varve.format.oci.Digest;
import dev.varve.sandbox.Capacity;
import dev.varve.sandbox.RootfsLayer;
import dev.varve.sandbox.Runner;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** Runs sandboxes as containers. The engine is found, or started, when it is first needed. */
public final class DockerRunner implements Runner {
  private final Engines engines;
  private final Store store;
  private volatile boolean seesStore = true;

  /** {@code store} has the folders that containers on this machine mount. */
  public DockerRunner(Engines engines, Store store) {
    this.engines = engines;
    this.store = store;
  }

  @Override
  public Capacity capacity() throws IOException {
    return engines.get().capacity();
  }

  @Override
  public String load(List<RootfsLayer> layers) throws IOException {
    return engines.get().stack(layers, store::scratch);
  }

  @Override
  public boolean takesPlainLayers() throws IOException {
    return engines.get().loadsInBatches();
  }

  @Override
  public Sandbox start(SandboxSpec spec) throws IOException {
    Engine engine = engines.get();
    Optional<Fifo> fifo =
        engine.isLocal() && seesStore ? Fifo.in(store.scratch()) : Optional.empty();
    if (fifo.isPresent()) {
      try {
        Container.Shortcuts shortcuts = new Container.Shortcuts(fifo.get(), store.scratch());
        return engine.start(spec, shortcuts.binds()).using(shortcuts);
      } catch (EngineException e) {
        // The engine may not see the store, as when Varve itself runs in a container.
        Sandbox sandbox = engine.start(spec);
        seesStore = false;
        return sandbox;
      }
    }
    return engine.start(spec);
  }

  @Override
  public Optional<String> findSnapshot(String name, Digest version) throws IOException {
    return engines.get().snapshots().find(name, version);
  }

  @Override
  public void dropSnapshot(String name) throws IOException {
    engines.get().snapshots().drop(name);
  }
}
