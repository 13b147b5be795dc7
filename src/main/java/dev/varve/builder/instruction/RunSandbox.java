package dev.varve.builder.instruction;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.io.Closer;
import dev.varve.builder.step.CacheMounts;
import dev.varve.builder.step.Task;
import dev.varve.format.layer.ListedTree;
import dev.varve.format.oci.Account;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.BodySpool;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.recipe.stage.FileMode;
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
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The sandbox of a {@code RUN}, with its mounts. A bind mount is a copy, and a secret or an agent a
 * link to Varve's own folder, so that every runner can give them. What they cover stays out of the
 * layer.
 */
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

  /** Starts it on a root file system. What is returned holds the notes of its cache mounts. */
  CacheTimes start(String rootfs, Map<String, LayerResult> done, long time) throws IOException {
    env.putAll(run.unkeyed());
    env.putAll(run.env());
    for (RunMount mount : run.mounts()) {
      admit(mount);
    }
    lockCaches();
    List<String> tmpfs = new ArrayList<>(paths(RunMount.Type.TMPFS));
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
    try (BodySpool spool = new BodySpool(shared.caches().store().scratch())) {
      Map<Name, Digest> bound = new HashMap<>();
      furnish(done, spool, time, bound, RunMount.Type.BIND);
      List<String> trees =
          paths(RunMount.Type.CACHE).stream().filter(CacheTimes::mayHoldBuildTree).toList();
      times.begin(trees, trees.isEmpty() ? Map.of() : visibleFiles(bound));
      furnish(done, spool, time, new HashMap<>(), RunMount.Type.CACHE);
    }
    return times;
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
                        || CacheTimes.mayHoldBuildTree(mount.target())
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

  /**
   * Puts in place either the bind mounts, the secrets and the agents, or what the caches start
   * with.
   */
  private void furnish(
      Map<String, LayerResult> done,
      BodySpool spool,
      long time,
      Map<Name, Digest> files,
      RunMount.Type kind)
      throws IOException {
    boolean caches = kind == RunMount.Type.CACHE;
    Map<RunMount, Name> chosen =
        caches ? mounts(kind) : mounts(kind, RunMount.Type.SECRET, RunMount.Type.SSH);
    List<String> inTheWay = new ArrayList<>();
    LayerDraft draft = new LayerDraft(new ListedTree(List.of()), time);
    for (Map.Entry<RunMount, Name> each : chosen.entrySet()) {
      RunMount mount = each.getKey();
      Name target = each.getValue();
      if (!caches && below.tree().entry(target).isPresent()) {
        inTheWay.add("/" + target.text());
      }
      if (caches
          && (mount.isPlain()
              || (mount.from().isPresent() && !Toolbox.isEmpty(sandbox(), "/" + target.text())))) {
        continue;
      }
      draft.makeFolders(target.parent(), 0755, Optional.empty());
      if (mount.shown().isPresent()) {
        show(
            mount.shown().get(),
            target,
            new Copier(draft, spool, Optional.empty(), new FileMode(""), time),
            done,
            files);
      } else if (caches) {
        draft.put(Entry.directory(target, mount.mode()).withOwner(mount.uid(), mount.gid()));
      } else {
        draft.put(Entry.symlink(target, ownPath(mount).getBytes(UTF_8)));
      }
      if (mount.type() == RunMount.Type.SECRET) {
        Toolbox.write(
            sandbox(),
            Entry.file(Name.of(ownPath(mount)), mount.mode(), 0)
                .withOwner(mount.uid(), mount.gid()),
            requireNonNull(secrets.get(mount.id())));
      }
    }
    Toolbox.remove(sandbox(), inTheWay);
    if (!draft.names().isEmpty()) {
      // The folders above stay as the image has them.
      Predicate<Name> isMounted = name -> chosen.values().stream().anyMatch(name::startsWith);
      sandbox()
          .copyIn(
              "/",
              sink ->
                  draft.into(
                      (entry, body) -> {
                        if (isMounted.test(entry.name())) {
                          sink.add(entry, body);
                        }
                      }));
    }
  }

  private void show(
      StageStep.Copied source,
      Name target,
      Copier copier,
      Map<String, LayerResult> done,
      Map<Name, Digest> files)
      throws IOException {
    Selection selection = shared.origins().select(source, List.of(), done);
    for (Selection.Match match : selection.matches()) {
      if (match.entry().type() == Entry.Type.DIRECTORY) {
        copier.draft().put(match.entry().withName(target));
      }
      for (Selection.Taken taken :
          Lists.asList(
              new Selection.Taken(Name.ROOT, match.entry(), true),
              match.inside().toArray(Selection.Taken[]::new))) {
        if (taken.entry().type() == Entry.Type.FILE) {
          files.put(target.resolve(taken.name()), selection.tree().content(taken.entry().name()));
        }
      }
    }
    copier.copy(source, selection, "/" + target.text());
  }

  /** The content of each file that a layer or a bind mount has brought. */
  private Map<Name, Digest> visibleFiles(Map<Name, Digest> bound) throws IOException {
    Map<Name, Digest> files = new HashMap<>();
    below
        .tree()
        .nodes()
        .forEach(
            (name, node) -> {
              Digest content = node.item().content();
              if (node.layer() > 0
                  && content != null
                  && targets.values().stream().noneMatch(name::startsWith)) {
                files.put(name, content);
              }
            });
    files.putAll(bound);
    return files;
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
