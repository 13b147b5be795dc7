package dev.varve.builder.instruction;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.io.Closer;
import dev.varve.builder.copy.StageFiles;
import dev.varve.builder.step.CacheMounts;
import dev.varve.builder.step.Task;
import dev.varve.format.oci.Account;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.recipe.stage.RunMount;
import dev.varve.recipe.stage.StageStep;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.sandbox.Shell;
import dev.varve.sandbox.Toolbox;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.progress.CheckException;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The sandbox of a {@code RUN}, with its mounts. What they cover stays out of the layer. */
final class RunSandbox implements Closeable {
  private static final String SECRETS = Toolbox.FOLDER + "/secrets";

  private final StageStep.RunLine run;
  private final Task task;
  private final StageFiles below;
  private final RunSandboxes shared;
  private final Map<String, byte[]> secrets;
  private final Closer resources = Closer.create();
  private final Map<String, String> env = new LinkedHashMap<>();
  private final Map<RunMount, Name> targets = new LinkedHashMap<>();
  private final Map<String, Path> sockets = new HashMap<>();
  private @Nullable Sandbox sandbox;
  private @Nullable CacheTimes cacheTimes;

  RunSandbox(StageStep.RunLine run, Task task, StageFiles below, RunSandboxes shared) {
    this.run = run;
    this.task = task;
    this.below = below;
    this.shared = shared;
    this.secrets = shared.caches().secrets().given();
  }

  Sandbox sandbox() {
    return requireNonNull(sandbox);
  }

  /**
   * Starts it on a root file system. Closing what is returned leaves the cache mounts fit for the
   * next line.
   */
  Closeable start(String rootfs, Map<String, LayerResult> done) throws IOException {
    env.putAll(run.env());
    env.putAll(run.unkeyed());
    for (RunMount mount : run.mounts()) {
      admit(mount);
    }
    lockCaches();
    List<String> tmpfs = new ArrayList<>(paths(RunMount.Type.TMPFS));
    tmpfs.removeAll(tmpfsOnDisk());
    tmpfs.addAll(paths(RunMount.Type.SECRET).isEmpty() ? List.of() : List.of(SECRETS));
    sandbox =
        resources.register(
            shared
                .runner()
                .start(
                    new SandboxSpec(
                        rootfs,
                        run.network(),
                        CacheMounts.folders(task.node()),
                        List.of(),
                        tmpfs,
                        sockets)));
    prepareCaches();
    CacheTimes times = new CacheTimes(sandbox());
    cacheTimes = times;
    Map<String, String> noted =
        Maps.filterKeys(task.node().layer().sandbox().caches(), shared.noted()::contains);
    for (Map.Entry<String, String> cache : noted.entrySet()) {
      boolean first =
          InstructionTasks.sharingACache(task.node(), Set.of(cache.getKey()), done).isEmpty();
      times.open(
          cache.getValue(), first ? Map.of(run.below().name(), below.base().content()) : Map.of());
    }
    long time = LayerTimes.ofCheckout(below);
    MountCopies copies = new MountCopies(sandbox(), targets, below.tree(), shared, done, time);
    copies.make(this::ownPath);
    for (RunMount mount : mounts(RunMount.Type.SECRET).keySet()) {
      Toolbox.write(
          sandbox(),
          Entry.file(Name.of(ownPath(mount)), mount.mode(), 0).withOwner(mount.uid(), mount.gid()),
          requireNonNull(secrets.get(mount.id())));
    }
    if (!noted.isEmpty()) {
      times.date(Iterables.concat(VisibleFile.inLayers(below, targets.values()), copies.bound()));
    }
    GitIndexes.refresh(sandbox(), run, below, targets.values());
    return () -> {
      copies.removeFromCaches();
      times.close();
    };
  }

  /** Tells the cache mounts when the command wrote each file, in microseconds. */
  void noteWritten(Map<Name, Long> times) {
    requireNonNull(cacheTimes).noteWritten(task.key().digest(), times);
  }

  /** A secret or an agent that is not given is left out, unless it is required. */
  private void admit(RunMount mount) throws IOException {
    boolean secret = mount.type() == RunMount.Type.SECRET;
    if ((secret && !secrets.containsKey(mount.id()))
        || (mount.type() == RunMount.Type.SSH && !shared.agents().containsKey(mount.id()))) {
      if (mount.required()) {
        throw new CheckException(
            "it requires the %s '%s'; pass it with %s"
                .formatted(
                    secret ? "secret" : "SSH agent", mount.id(), secret ? "--secret" : "--ssh"));
      }
      return;
    }
    if (!mount.variable().isEmpty()) {
      env.put(mount.variable(), new String(secrets.get(mount.id()), UTF_8));
    }
    if (mount.type() == RunMount.Type.SSH) {
      sockets.put(
          ownPath(mount),
          resources
              .register(new AgentRelay(requireNonNull(shared.agents().get(mount.id()))))
              .socket());
      env.putIfAbsent("SSH_AUTH_SOCK", mount.target());
    }
    // Every compiler that a layer holds may have the same time, which is what ccache goes by
    // otherwise.
    if (mount.type() == RunMount.Type.CACHE && mount.target().contains("ccache")) {
      env.putIfAbsent("CCACHE_COMPILERCHECK", "%compiler% --version");
    }
    if (!mount.target().isEmpty()) {
      targets.put(mount, below.tree().resolve(Name.of(mount.target())));
    }
  }

  private String ownPath(RunMount mount) {
    return (mount.type() == RunMount.Type.SECRET ? SECRETS + "/" : Toolbox.FOLDER + "/agent-")
        + run.mounts().indexOf(mount);
  }

  private Map<RunMount, Name> mounts(RunMount.Type... types) {
    return Maps.filterKeys(targets, mount -> List.of(types).contains(mount.type()));
  }

  private List<String> paths(RunMount.Type... types) {
    return mounts(types).values().stream().map(name -> "/" + name.text()).toList();
  }

  /** The paths that are no part of the layer. */
  List<String> covered() {
    return paths(RunMount.Type.values());
  }

  /** The folders that stand in for a tmpfs. See {@link MountCopies}. */
  List<String> tmpfsOnDisk() {
    return mounts(RunMount.Type.TMPFS).values().stream()
        .filter(target -> !MountCopies.inside(target, targets.values()).isEmpty())
        .map(name -> "/" + name.text())
        .toList();
  }

  List<String> secretsGiven() {
    return run.mounts().stream()
        .filter(mount -> mount.type() == RunMount.Type.SECRET)
        .map(RunMount::id)
        .filter(secrets::containsKey)
        .toList();
  }

  private void lockCaches() throws IOException {
    Stream<RunMount> alone =
        mounts(RunMount.Type.CACHE).keySet().stream()
            .filter(
                mount ->
                    mount.exclusive()
                        || shared.noted().contains(mount.volume())
                        || shared.emptied().isPresent());
    for (String volume : alone.map(RunMount::volume).sorted().distinct().toList()) {
      resources.register(shared.caches().store().lock(CacheMounts.key(volume)));
    }
  }

  /** Under {@code --no-cache} a mount starts empty, and then serves the later lines. */
  private void prepareCaches() throws IOException {
    if (shared.emptied().isEmpty()) {
      shared
          .caches()
          .prepare(task.node(), new Shell(sandbox(), Map.of(), OutputStream.nullOutputStream()));
      return;
    }
    for (Map.Entry<String, String> cache : CacheMounts.folders(task.node()).entrySet()) {
      if (shared.emptied().get().add(cache.getKey())) {
        Toolbox.empty(sandbox(), List.of(cache.getValue()));
      }
    }
  }

  /** Runs a program as the line's own would be run. */
  Command command(List<String> program, Map<String, String> more) throws IOException {
    Account user = below.account(run.user());
    Map<String, String> all = new LinkedHashMap<>(env);
    all.putAll(more);
    all.merge("HOME", user.home(), (given, own) -> given.isEmpty() ? own : given);
    return Toolbox.runAs(user, run.folder(), all, program);
  }

  @Override
  public void close() throws IOException {
    resources.close();
  }
}
