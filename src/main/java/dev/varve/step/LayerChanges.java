package dev.varve.step;

import static java.util.Objects.requireNonNull;

import dev.varve.layer.Slicing;
import dev.varve.packages.PackageFiles;
import dev.varve.progress.CheckException;
import dev.varve.rocm.KernelFiles;
import dev.varve.sandbox.docker.FileScan;
import dev.varve.tar.Globs;
import dev.varve.tar.Name;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What a step did to its container's files, and which of that belongs in the layer. */
final class LayerChanges {
  /** What happened to one path. */
  enum Kind {
    WRITTEN,
    /** A folder whose ctime alone moved, perhaps for a file that came and went. */
    STIRRED,
    REMOVED
  }

  /**
   * One changed path.
   *
   * @param linkGroup what the names of one file have in common; empty for a file with one name
   * @param replaces whether a lower layer has this path
   */
  record Change(Kind kind, boolean directory, String linkGroup, boolean replaces) {
    static final Change REMOVED = new Change(Kind.REMOVED, false, "", true);
    static final Change PARENT = new Change(Kind.STIRRED, true, "", true);
  }

  /**
   * What an engine puts into every container, what Varve does, and what is derived from the rest.
   */
  private static final Globs NEVER =
      Globs.of(
          List.of(
              "/.dockerenv",
              "/dev/*",
              "/etc/hostname",
              "/etc/hosts",
              "/etc/ld.so.cache",
              "/etc/resolv.conf",
              "/proc/*",
              "/run/.containerenv",
              "/sys/*",
              "/var/cache/ldconfig/*",
              "**/" + BuildTrees.NOTE));

  private final NavigableMap<Name, Change> changes = new TreeMap<>();
  private final boolean database;

  /**
   * Keeps what belongs in a layer.
   *
   * @param excluded files that the recipe leaves out
   */
  LayerChanges(Map<Name, Change> all, Predicate<Name> excluded) {
    Globs litter = PackageFiles.litter();
    database =
        all.entrySet().stream()
            .anyMatch(
                each ->
                    !each.getValue().directory()
                        && PackageFiles.isDatabase(each.getKey())
                        && !litter.matches(each.getKey()));
    all.forEach(
        (name, change) -> {
          boolean littered = (database || PackageFiles.isDatabase(name)) && litter.matches(name);
          if (!NEVER.matches(name)
              && (change.kind() == Kind.REMOVED || !(littered || excluded.test(name)))) {
            changes.put(name, change);
          }
        });
    for (Name name : List.copyOf(changes.keySet())) {
      if (name.fileName().startsWith(".wh.")
          && requireNonNull(changes.get(name)).kind() != Kind.REMOVED) {
        throw new CheckException(
            "it wrote "
                + name
                + ", but in an image a name that starts with .wh. marks a deletion; rename the file or exclude it");
      }
      Name parent = name.parent();
      while (!parent.isRoot() && changes.putIfAbsent(parent, Change.PARENT) == null) {
        parent = parent.parent();
      }
    }
  }

  /**
   * Compares a container's files with those in {@code before}, which it uses up. Empty if the step
   * has removed the tools for that.
   */
  static Optional<Map<Name, Change>> since(
      Map<Name, FileScan.Stat> before, Workbench bench, List<String> pruned) throws IOException {
    Map<Name, Change> all = new HashMap<>();
    Set<Name> noLongerFolders = new HashSet<>();
    boolean scanned =
        FileScan.run(
            bench,
            pruned,
            (name, now) -> {
              if (now.isSocket()) {
                return;
              }
              FileScan.Stat old = before.remove(name);
              if (old != null && old.isDirectory() && !now.isDirectory()) {
                noLongerFolders.add(name);
              }
              compare(old, now)
                  .ifPresent(
                      kind ->
                          all.put(
                              name,
                              new Change(
                                  kind,
                                  now.isDirectory(),
                                  now.isDirectory() || now.links() == 1
                                      ? ""
                                      : Long.toString(now.inode()),
                                  old != null)));
            });
    if (!scanned) {
      return Optional.empty();
    }
    // One whiteout takes a folder with all that is in it, and none may lie under a file.
    for (Name gone : before.keySet()) {
      if (!before.containsKey(gone.parent()) && !noLongerFolders.contains(gone.parent())) {
        all.put(gone, Change.REMOVED);
      }
    }
    return Optional.of(all);
  }

  private static Optional<Kind> compare(FileScan.@Nullable Stat old, FileScan.Stat now) {
    if (old == null
        || old.type() != now.type()
        || old.mode() != now.mode()
        || old.uid() != now.uid()
        || old.gid() != now.gid()) {
      return Optional.of(Kind.WRITTEN);
    }
    if (now.isDirectory()) {
      // overlayfs may number a folder anew whenever it is looked up.
      return old.ctime() == now.ctime() ? Optional.empty() : Optional.of(Kind.STIRRED);
    }
    return old.ctime() == now.ctime() && old.inode() == now.inode()
        ? Optional.empty()
        : Optional.of(Kind.WRITTEN);
  }

  /** Every changed path and every folder above one, in a layer's order. */
  NavigableMap<Name, Change> paths() {
    return Collections.unmodifiableNavigableMap(changes);
  }

  boolean changesDatabase() {
    return database;
  }

  Slicing slicing() {
    List<Slicing.Item> items = new ArrayList<>();
    changes.forEach(
        (name, change) -> {
          if (change.kind() == Kind.WRITTEN) {
            items.add(
                new Slicing.Item(
                    name, change.linkGroup(), change.replaces() && !change.directory()));
          }
        });
    return Slicing.of(items, KernelFiles::slice);
  }
}
