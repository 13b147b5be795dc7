package dev.varve.builder.instruction;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.collect.Ordering;
import dev.varve.builder.copy.Copier;
import dev.varve.builder.copy.LayerDraft;
import dev.varve.builder.copy.Selection;
import dev.varve.format.layer.ListedTree;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.BodySpool;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.recipe.stage.FileMode;
import dev.varve.recipe.stage.RunMount;
import dev.varve.recipe.stage.StageStep;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.Toolbox;
import dev.varve.storage.cache.LayerResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Gives a sandbox the mounts that no runner makes. A bind mount is a copy, and a secret, an agent
 * or a cache's second target is a link. A tmpfs that holds another mount is a plain folder, since
 * an engine cannot copy into a real one. As with real mounts, an inner one hides what an outer one
 * has there, and nothing of it stays in a cache.
 */
final class MountCopies {
  private final Sandbox sandbox;
  private final Map<RunMount, Name> targets;
  private final ListedTree image;
  private final RunSandboxes shared;
  private final Map<String, LayerResult> done;
  private final long time;
  private final List<VisibleFile> bound = new ArrayList<>();

  MountCopies(
      Sandbox sandbox,
      Map<RunMount, Name> targets,
      ListedTree image,
      RunSandboxes shared,
      Map<String, LayerResult> done,
      long time) {
    this.sandbox = sandbox;
    this.targets = targets;
    this.image = image;
    this.shared = shared;
    this.done = done;
    this.time = time;
  }

  /** {@code ownPaths} tells where a secret or an agent really is. */
  void make(Function<RunMount, String> ownPaths) throws IOException {
    Toolbox.remove(
        sandbox, copies(target -> isInCache(target) || image.nodes().containsKey(target)));
    List<Entries> all = new ArrayList<>();
    try (BodySpool spool = new BodySpool(shared.caches().store().scratch())) {
      for (RunMount mount :
          Ordering.natural().onResultOf(this::target).sortedCopy(targets.keySet())) {
        if (isCopy(mount) || needsFilling(mount)) {
          all.add(entries(mount, ownPaths.apply(mount), spool));
        }
      }
      if (!all.isEmpty()) {
        sandbox.copyIn(
            "/",
            sink -> {
              for (Entries each : all) {
                each.into(sink);
              }
            });
      }
    }
  }

  private Name target(RunMount mount) {
    return requireNonNull(targets.get(mount));
  }

  /** The mount at which the runner has put a cache. */
  private RunMount first(RunMount cache) {
    return targets.keySet().stream()
        .filter(
            mount -> mount.type() == RunMount.Type.CACHE && mount.volume().equals(cache.volume()))
        .findFirst()
        .orElseThrow();
  }

  private boolean isCopy(RunMount mount) {
    return mount.type() == RunMount.Type.CACHE
        ? !target(first(mount)).equals(target(mount))
        : mount.type() != RunMount.Type.TMPFS || !inside(target(mount), targets.values()).isEmpty();
  }

  private List<String> copies(Predicate<Name> wanted) {
    return targets.keySet().stream()
        .filter(this::isCopy)
        .map(this::target)
        .filter(wanted)
        .map(name -> "/" + name.text())
        .toList();
  }

  private boolean isInCache(Name name) {
    return targets.keySet().stream()
        .anyMatch(mount -> mount.type() == RunMount.Type.CACHE && isBelow(name, target(mount)));
  }

  static List<Name> inside(Name folder, Collection<Name> targets) {
    return targets.stream().filter(other -> isBelow(other, folder)).toList();
  }

  private static boolean isBelow(Name name, Name folder) {
    return name.startsWith(folder) && !name.equals(folder);
  }

  /** Whether it is a cache that lacks its owner, or what it starts with. */
  private boolean needsFilling(RunMount mount) throws IOException {
    return mount.type() == RunMount.Type.CACHE
        && !mount.isPlain()
        && (mount.from().isEmpty() || Toolbox.isEmpty(sandbox, "/" + target(mount).text()));
  }

  private Entries entries(RunMount mount, String ownPath, BodySpool spool) throws IOException {
    Name target = target(mount);
    List<Name> inner = inside(target, targets.values());
    // The folders above stay as the image has them.
    Predicate<Name> shows =
        name -> name.startsWith(target) && inner.stream().noneMatch(name::startsWith);
    LayerDraft draft = new LayerDraft(new ListedTree(List.of()), time);
    draft.makeFolders(target.parent(), 0755, Optional.empty());
    boolean cache = mount.type() == RunMount.Type.CACHE;
    if (mount.type() == RunMount.Type.TMPFS) {
      draft.put(Entry.directory(target, 01777));
    } else if (isCopy(mount) && mount.type() != RunMount.Type.BIND) {
      draft.put(
          Entry.symlink(
              target, (cache ? "/" + target(first(mount)).text() : ownPath).getBytes(UTF_8)));
    } else if (mount.shown().isPresent()) {
      Map<Name, Digest> files =
          show(
              mount.shown().get(),
              target,
              new Copier(draft, spool, Optional.empty(), new FileMode(""), time));
      for (Map.Entry<Name, Digest> file :
          Maps.filterKeys(files, name -> !cache && shows.test(name)).entrySet()) {
        long dated = draft.at(file.getKey()).orElseThrow().mtime();
        bound.add(new VisibleFile(file.getKey(), file.getValue(), dated, ""));
      }
    } else {
      draft.put(Entry.directory(target, mount.mode()).withOwner(mount.uid(), mount.gid()));
    }
    return sink -> draft.into(sink, shows);
  }

  /** Copies a source to a target, and returns the content of each file. */
  private Map<Name, Digest> show(StageStep.Copied source, Name target, Copier copier)
      throws IOException {
    Map<Name, Digest> files = new HashMap<>();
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
    copier.copy(source, selection, "/" + target.text(), time);
    return files;
  }

  /** The files that bind mounts have brought. */
  List<VisibleFile> bound() {
    return bound;
  }

  void removeFromCaches() throws IOException {
    Toolbox.remove(sandbox, copies(this::isInCache));
  }
}
