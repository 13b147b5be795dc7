package dev.varve.builder.capture;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;

import com.google.common.collect.Maps;
import dev.varve.format.layer.Grouping;
import dev.varve.format.layer.LayerWriter;
import dev.varve.format.layer.Slicing;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.input.packages.PackageFiles;
import dev.varve.inspect.database.PackageOwners;
import dev.varve.sandbox.Change;
import dev.varve.sandbox.Diff;
import dev.varve.storage.progress.CheckException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.commons.io.function.IOPredicate;

/** Those of a step's changes that belong in its layer. */
public final class LayerChanges {

  /** What an engine or Varve puts into every container, and what is derived. */
  private static final Globs NEVER =
      Globs.parse(
"""
/.dockerenv /dev/* /etc/hostname /etc/hosts /etc/ld.so.cache /etc/resolv.conf /proc/*
/run/.containerenv /sys/* /var/cache/ldconfig/* **/.varve-sources **/.varve-secrets
""");

  /** What an engine or Varve puts there when a Dockerfile's line runs. */
  private static final Globs NOT_THE_LINES =
      Globs.parse("/.dockerenv /etc/hostname /etc/hosts /etc/resolv.conf /run/.containerenv");

  private final NavigableMap<Name, Change> changes = new TreeMap<>();
  private final boolean database;
  private final IOPredicate<Name> hadAttributes;

  /**
   * Keeps what belongs in a layer.
   *
   * @param byScript the files that changed after Varve had installed the layer's packages
   * @param excluded files that the recipe leaves out
   * @param hadAttributes whether a folder of the layers below has extended attributes
   */
  public LayerChanges(
      Map<Name, Change> all,
      Map<Name, Change> byScript,
      Predicate<Name> excluded,
      IOPredicate<Name> hadAttributes) {
    this.hadAttributes = hadAttributes;
    database = changesDatabase(all);
    boolean scriptInstalls = changesDatabase(byScript);
    Globs litter = PackageFiles.litter();
    all.forEach(
        (name, change) -> {
          boolean littered =
              byScript.containsKey(name)
                  ? (scriptInstalls || PackageFiles.isLeftByQuery(name)) && litter.matches(name)
                  : database && (litter.matches(name) || PackageFiles.isLog(name));
          if (database && PackageFiles.isPageCache(name)) {
            changes.put(name, Change.REMOVED);
          } else if (!NEVER.matches(name)
              && (database || !PackageFiles.isLeftByQuery(name))
              && (change.kind() == Change.Kind.REMOVED || !(littered || excluded.test(name)))) {
            changes.put(name, change);
          }
        });
    addParents();
  }

  /** Keeps all that a line of a Dockerfile changed, as Docker does. */
  public LayerChanges(Map<Name, Change> all) {
    this.hadAttributes = folder -> false;
    database = changesDatabase(all);
    changes.putAll(Maps.filterKeys(all, name -> !NOT_THE_LINES.matches(name)));
    addParents();
  }

  private void addParents() {
    for (Name name : List.copyOf(changes.keySet())) {
      if (name.fileName().startsWith(".wh.")
          && requireNonNull(changes.get(name)).kind() != Change.Kind.REMOVED) {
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
   * Writes the files and the whiteouts in order; each file passes through {@code guard} on its way.
   */
  public void write(Diff diff, UnaryOperator<EntrySink> guard, LayerWriter writer)
      throws IOException {
    Predicate<Change> isRemoved = change -> change.kind() == Change.Kind.REMOVED;
    Deque<Name> removed = new ArrayDeque<>(Maps.filterValues(changes, isRemoved::test).keySet());
    InheritedAcls acls = new InheritedAcls();
    EntrySink merging =
        (entry, body) -> {
          while (!removed.isEmpty() && removed.element().compareTo(entry.name()) < 0) {
            writer.add(Entry.whiteout(removed.remove()), InputStream.nullInputStream());
          }
          boolean touched =
              changes.getOrDefault(entry.name(), Change.PARENT).kind() == Change.Kind.TOUCHED;
          if (touched
              && entry.type() == Entry.Type.DIRECTORY
              && !entry.hasXattrs()
              && !hadAttributes.test(entry.name())
              && !acls.wouldInherit(entry)) {
            writer.addIfNeeded(entry);
          } else {
            writer.add(acls.stated(entry), body);
          }
        };
    diff.copyOut(
        Maps.filterValues(changes, isRemoved.negate()::test).navigableKeySet(),
        guard.apply(merging));
    for (Name name : removed) {
      writer.add(Entry.whiteout(name), InputStream.nullInputStream());
    }
  }

  private static boolean changesDatabase(Map<Name, Change> changes) {
    return changes.keySet().stream().anyMatch(PackageFiles::isDatabase);
  }

  public boolean changesDatabase() {
    return database;
  }

  /** Reads the package databases among the changes, if there is enough to cut by package. */
  public Slicing slicing(Diff diff, Path scratch) throws IOException {
    List<Slicing.Item> items = new ArrayList<>();
    for (Name name : changes.keySet()) {
      Change change = requireNonNull(changes.get(name));
      if (change.kind() == Change.Kind.WRITTEN) {
        items.add(
            new Slicing.Item(
                name, change.linkGroup(), change.replaces() && !change.directory(), change.size()));
      }
    }
    PackageOwners owners = new PackageOwners(scratch);
    if (Grouping.mayGroup(items)) {
      NavigableSet<Name> databases =
          items.stream()
              .map(Slicing.Item::name)
              .filter(PackageOwners::reads)
              .collect(toCollection(TreeSet::new));
      if (!databases.isEmpty()) {
        diff.copyOut(databases, owners);
      }
    }
    return Slicing.of(items, KernelFiles::slice, owners::of);
  }
}
