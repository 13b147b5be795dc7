package dev.varve.sandbox.runc;

import com.google.common.base.Splitter;
import com.google.common.util.concurrent.Futures;
import dev.varve.Background;
import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import dev.varve.sandbox.Capacity;
import dev.varve.sandbox.RootfsLayer;
import dev.varve.sandbox.Runner;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.sandbox.Toolbox;
import dev.varve.sandbox.TrialLayer;
import dev.varve.storage.store.Store;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs sandboxes with no daemon. It touches nothing until it is first asked. */
public final class NativeRunner implements Runner, Closeable {
  /** What {@link #clear} removed, or would. */
  public record Cleared(long layers, long caches, long bytes) {
    Cleared plus(Cleared other) {
      return new Cleared(layers + other.layers, caches + other.caches, bytes + other.bytes);
    }
  }

  private record Opened(Workspace workspace, OciRuntime runtime, UnpackedLayers layers) {}

  private final Store store;
  private final Map<String, String> environment;
  private final Set<Overlay> overlays = ConcurrentHashMap.newKeySet();
  private final Queue<Future<?>> background = new ConcurrentLinkedQueue<>();
  private @Nullable Opened opened;

  public NativeRunner(Store store, Map<String, String> environment) {
    this.store = store;
    this.environment = environment;
  }

  private synchronized Opened open() throws IOException {
    if (opened != null) {
      return opened;
    }
    StringBuilder causes = new StringBuilder();
    try {
      if (!System.getProperty("os.name").equals("Linux")) {
        throw new VarveException("it needs Linux");
      }
      OciRuntime runtime = OciRuntime.find(environment);
      for (Privilege privilege : Privilege.candidates()) {
        try {
          Workspace workspace = Workspace.open(store, privilege, searchPath());
          opened = new Opened(workspace, runtime, new UnpackedLayers(workspace));
          return opened;
        } catch (VarveException e) {
          causes.append("\n  ").append(e.getMessage());
        }
      }
    } catch (InputException e) {
      throw e;
    } catch (VarveException e) {
      causes.append(' ').append(e.getMessage());
    }
    throw new VarveException("the native runner cannot run here:" + causes);
  }

  private String searchPath() {
    return environment.getOrDefault("PATH", "/usr/bin:/bin") + ":/usr/sbin:/sbin";
  }

  /**
   * Runs a program as a step would, with and without a network.
   *
   * @return how, such as "crun, as root"
   */
  public String tryStep() throws IOException {
    String rootfs = load(List.of(TrialLayer.create()));
    for (boolean network : List.of(false, true)) {
      try (Sandbox sandbox =
          start(new SandboxSpec(rootfs, network, Map.of(), List.of(), List.of()))) {
        Toolbox.isEmpty(sandbox, "/");
      }
    }
    return open().runtime.program().getFileName() + ", " + open().workspace.privilege();
  }

  @Override
  public Capacity capacity() {
    return Capacity.here();
  }

  @Override
  public boolean takesPlainLayers() {
    return true;
  }

  @Override
  public String load(List<RootfsLayer> layers) throws IOException {
    return String.join(":", open().layers.unpack(layers));
  }

  @Override
  public Sandbox start(SandboxSpec spec) throws IOException {
    Opened parts = open();
    for (String device : spec.devices()) {
      if (!Files.exists(Path.of(device))) {
        throw new VarveException("this machine has no device " + device);
      }
    }
    Overlay overlay = new Overlay(parts.workspace, Splitter.on(':').splitToList(spec.rootfs()));
    overlays.add(overlay);
    try {
      return new NativeSandbox(
          overlay, parts.runtime, spec, files -> dispose(overlay, files.map(parts.layers::adopt)));
    } catch (IOException | RuntimeException e) {
      overlay.close();
      throw e;
    }
  }

  private void dispose(Overlay overlay, Optional<Future<?>> adoption) {
    background.add(
        Background.run(
            "removal",
            () -> {
              try (overlay) {
                adoption.ifPresent(Futures::getUnchecked);
              }
            }));
  }

  static String snapshotFolder(String name) {
    return "snapshots/" + Digest.of(name).hex();
  }

  @Override
  public Optional<String> findSnapshot(String name, Digest version) throws IOException {
    String rootfs =
        open().workspace.shell().call("find_snapshot", snapshotFolder(name), version.hex());
    return Optional.of(rootfs).filter(text -> !text.isEmpty());
  }

  @Override
  public void dropSnapshot(String name) throws IOException {
    open().workspace.shell().call("discard", snapshotFolder(name));
  }

  /**
   * Removes this user's unpacked layers and snapshots, if the store has any. No other session may
   * have the store open.
   */
  public Optional<Cleared> clear(boolean cacheMounts, boolean dryRun, Consumer<String> warnings)
      throws IOException {
    if (!Files.isDirectory(store.nativeFolder())) {
      return Optional.empty();
    }
    Cleared all = new Cleared(0, 0, 0);
    for (Privilege privilege : Privilege.candidates()) {
      Path home = Workspace.home(store, privilege);
      try {
        if (Files.exists(home)) {
          all =
              all.plus(
                  clear(
                      Workspace.open(store, privilege, searchPath()).shell(), cacheMounts, dryRun));
        }
      } catch (VarveException e) {
        warnings.accept(home + " cannot be cleared " + e.getMessage());
      }
    }
    return Optional.of(all);
  }

  private static Cleared clear(RootShell shell, boolean cacheMounts, boolean dryRun)
      throws IOException {
    List<String> folders =
        cacheMounts ? List.of("snapshots", "layers", "../caches") : List.of("snapshots", "layers");
    long[] figures = shell.callOn(folders, "measure").lines().mapToLong(Long::parseLong).toArray();
    shell.callOn(dryRun ? List.of() : folders, "discard", "tmp", "seals", "damaged");
    return new Cleared(figures[1], cacheMounts ? figures[2] : 0, figures[folders.size()]);
  }

  /** Ends every sandbox at once, as from a shutdown hook. Each removes its own files afterwards. */
  public void abort() {
    overlays.forEach(Overlay::release);
  }

  @Override
  public void close() throws IOException {
    background.forEach(Futures::getUnchecked);
    closeWorkspace();
  }

  private synchronized void closeWorkspace() throws IOException {
    if (opened != null) {
      overlays.forEach(Overlay::close);
      opened.workspace.shell().call("discard", opened.workspace.session());
      opened = null;
    }
  }
}
