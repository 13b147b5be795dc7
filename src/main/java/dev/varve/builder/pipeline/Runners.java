package dev.varve.builder.pipeline;

import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import dev.varve.sandbox.Capacity;
import dev.varve.sandbox.RootfsLayer;
import dev.varve.sandbox.Runner;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.sandbox.docker.DockerRunner;
import dev.varve.sandbox.docker.Engines;
import dev.varve.sandbox.runc.NativeRunner;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The runner that was asked for, or else the best at hand, chosen at its first use. */
public final class Runners implements Runner {
  /** Where steps run. */
  public enum Choice {
    ENGINE,
    NATIVE
  }

  private final Optional<Choice> choice;
  private final Engines engines;
  private final DockerRunner docker;
  private final NativeRunner daemonless;
  private final Consumer<String> notices;
  private @Nullable Runner chosen;

  public Runners(
      Optional<Choice> choice,
      Engines engines,
      NativeRunner daemonless,
      Store store,
      Consumer<String> notices) {
    this.choice = choice;
    this.engines = engines;
    this.docker = new DockerRunner(engines, store);
    this.daemonless = daemonless;
    this.notices = notices;
  }

  private synchronized Runner chosen() throws IOException {
    if (chosen == null) {
      boolean useNative =
          choice.isPresent()
              ? choice.get() == Choice.NATIVE
              : engines.running().isEmpty() && nativeWorks();
      chosen = useNative ? daemonless : docker;
    }
    return chosen;
  }

  private boolean nativeWorks() throws IOException {
    try {
      notices.accept(
          "No container engine answers; steps use the native runner ("
              + daemonless.tryStep()
              + ")");
      return true;
    } catch (InterruptedIOException | InputException e) {
      throw e;
    } catch (IOException | VarveException e) {
      notices.accept("No container engine answers, and " + e.getMessage());
      return false;
    }
  }

  @Override
  public Capacity capacity() throws IOException {
    return chosen().capacity();
  }

  @Override
  public boolean takesPlainLayers() throws IOException {
    return chosen().takesPlainLayers();
  }

  @Override
  public String load(List<RootfsLayer> layers) throws IOException {
    return chosen().load(layers);
  }

  @Override
  public Sandbox start(SandboxSpec spec) throws IOException {
    return chosen().start(spec);
  }

  @Override
  public Optional<String> findSnapshot(String name, Digest version) throws IOException {
    return chosen().findSnapshot(name, version);
  }

  @Override
  public void dropSnapshot(String name) throws IOException {
    chosen().dropSnapshot(name);
  }
}
