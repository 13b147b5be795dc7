package dev.varve.step;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.layer.LayerWriter;
import dev.varve.layer.PackedLayer;
import dev.varve.layer.Packing;
import dev.varve.sandbox.docker.FileScan;
import dev.varve.store.Store;
import dev.varve.tar.Entries;
import dev.varve.tar.Entry;
import dev.varve.tar.EntrySink;
import dev.varve.tar.Name;
import dev.varve.tar.Sorter;
import dev.varve.tar.TarReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Turns what happens in a container from now on into a layer. Scanning costs what the change costs;
 * an image without GNU find and tar is committed and saved instead, which costs the whole image.
 */
final class Capture {
  /** A stored layer, and those of the patterns to exclude that matched nothing. */
  record Captured(PackedLayer packed, boolean changesDatabase, List<String> unmatched) {}

  private final Workbench bench;
  private final List<String> pruned;
  private final Map<Name, FileScan.Stat> before = new HashMap<>();
  private final boolean scanning;

  /** Starts watching everything outside the folders {@code mounts}. */
  Capture(Workbench bench, Collection<String> mounts) throws IOException {
    this.bench = bench;
    this.pruned =
        Stream.concat(Stream.of("/src", "/varve", "/dev", "/proc", "/sys"), mounts.stream())
            .toList();
    this.scanning = FileScan.run(bench, pruned, before::put);
  }

  /** Stores the changes; each entry passes through {@code guard} on its way. */
  Captured finish(
      List<String> exclude, UnaryOperator<EntrySink> guard, Packing packing, Store store)
      throws IOException {
    Optional<Map<Name, LayerChanges.Change>> scanned =
        scanning ? LayerChanges.since(before, bench, pruned) : Optional.empty();
    if (scanned.isPresent()) {
      Exclusions excluded = Exclusions.of(exclude, scanned.get(), bench);
      LayerChanges changes = new LayerChanges(scanned.get(), excluded.globs()::matches);
      PackedLayer packed = write(changes, sink -> pack(changes, sink), guard, packing, store);
      return new Captured(packed, changes.changesDatabase(), excluded.unmatched());
    }
    Path scratch = store.scratch();
    try (Sorter sorter = new Sorter(scratch)) {
      Map<Name, LayerChanges.Change> all = commit(scratch, sorter);
      Exclusions excluded = Exclusions.of(exclude, all, bench);
      LayerChanges changes = new LayerChanges(all, excluded.globs()::matches);
      sorter.retain(changes.paths()::containsKey);
      PackedLayer packed = write(changes, sorter, guard, packing, store);
      return new Captured(packed, changes.changesDatabase(), excluded.unmatched());
    }
  }

  private void pack(LayerChanges changes, EntrySink sink) throws IOException {
    ByteArrayOutputStream list = new ByteArrayOutputStream();
    changes
        .paths()
        .forEach(
            (name, change) -> {
              if (change.kind() != LayerChanges.Kind.REMOVED) {
                list.writeBytes("./".getBytes(UTF_8));
                list.writeBytes(name.bytes());
                list.write(0);
              }
            });
    if (list.size() > 0) {
      try (InputStream tar = bench.pack(list.toByteArray())) {
        TarReader.readPlain(tar, sink);
      }
    }
  }

  /**
   * The engine's own diff. It cannot tell a folder that was made from one that was only passed
   * through.
   */
  private Map<Name, LayerChanges.Change> commit(Path scratch, Sorter sorter) throws IOException {
    List<Name> outside = pruned.stream().map(Name::of).toList();
    Map<Name, LayerChanges.Change> all = new HashMap<>();
    Set<Name> linked = new HashSet<>();
    bench
        .container()
        .changes(
            scratch,
            (entry, body) -> {
              if (outside.stream().anyMatch(entry.name()::startsWith)) {
                return;
              }
              if (entry.type() == Entry.Type.WHITEOUT) {
                all.put(entry.name(), LayerChanges.Change.REMOVED);
                return;
              }
              String group = "";
              if (entry.type() == Entry.Type.HARDLINK) {
                linked.add(entry.hardlinkTarget());
                group = entry.hardlinkTarget().toString();
              }
              boolean directory =
                  entry.type() == Entry.Type.DIRECTORY || entry.type() == Entry.Type.OPAQUE;
              all.put(
                  entry.name(),
                  new LayerChanges.Change(LayerChanges.Kind.WRITTEN, directory, group, true));
              sorter.add(entry, body);
            });
    linked.forEach(
        name ->
            all.put(
                name,
                new LayerChanges.Change(LayerChanges.Kind.WRITTEN, false, name.toString(), true)));
    // Varve's own work passes through these: the linker's cache, and the parents of mount points.
    Stream.concat(
            Stream.of(Name.of("etc/ld.so.cache"), Name.of("var/cache/ldconfig/aux-cache")),
            outside.stream())
        .flatMap(name -> Stream.iterate(name.parent(), parent -> !parent.isRoot(), Name::parent))
        .forEach(
            folder ->
                all.computeIfPresent(
                    folder,
                    (name, change) -> change.directory() ? LayerChanges.Change.PARENT : change));
    return all;
  }

  private static PackedLayer write(
      LayerChanges changes,
      Entries files,
      UnaryOperator<EntrySink> guard,
      Packing packing,
      Store store)
      throws IOException {
    Deque<Name> removed = new ArrayDeque<>();
    changes
        .paths()
        .forEach(
            (name, change) -> {
              if (change.kind() == LayerChanges.Kind.REMOVED) {
                removed.add(name);
              }
            });
    try (LayerWriter writer = new LayerWriter(packing, changes.slicing(), store)) {
      files.into(
          guard.apply(
              (entry, body) -> {
                while (!removed.isEmpty() && removed.element().compareTo(entry.name()) < 0) {
                  writer.add(Entry.whiteout(removed.remove()), InputStream.nullInputStream());
                }
                boolean stirred =
                    changes.paths().getOrDefault(entry.name(), LayerChanges.Change.PARENT).kind()
                        == LayerChanges.Kind.STIRRED;
                if (stirred && entry.type() == Entry.Type.DIRECTORY && !entry.hasXattrs()) {
                  writer.addIfNeeded(entry);
                } else {
                  writer.add(entry, body);
                }
              }));
      for (Name name : removed) {
        writer.add(Entry.whiteout(name), InputStream.nullInputStream());
      }
      return writer.finish();
    }
  }
}
