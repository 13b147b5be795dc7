package dev.varve.sandbox.docker;

import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.Sorter;
import dev.varve.sandbox.Change;
import dev.varve.sandbox.Diff;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A container's changes, as the top layer of {@code docker commit}. That cannot tell a folder that
 * was made from one that was only passed through.
 */
final class CommitDiff implements Diff {
  private static final List<String> LINKER_CACHES =
      List.of("etc/ld.so.cache", "var/cache/ldconfig/aux-cache");

  private final Map<Name, Change> changes = new HashMap<>();
  private final Set<Name> linked = new HashSet<>();
  private final List<Name> ignored;
  private final Sorter sorter;

  private CommitDiff(List<String> ignored, Path scratch) {
    this.ignored = ignored.stream().map(Name::of).toList();
    this.sorter = new Sorter(scratch);
  }

  static Diff of(Container container, List<String> ignored, Path scratch) throws IOException {
    CommitDiff diff = new CommitDiff(ignored, scratch);
    try {
      container.commit(scratch, diff::add);
    } catch (IOException | RuntimeException e) {
      diff.close();
      throw e;
    }
    diff.linked.forEach(
        name ->
            diff.changes.put(name, new Change(Change.Kind.WRITTEN, false, name.toString(), true)));
    // Varve's own work passes through these: the linker's cache, and the parents of mount points.
    Stream.concat(LINKER_CACHES.stream().map(Name::of), diff.ignored.stream())
        .flatMap(name -> Stream.iterate(name.parent(), parent -> !parent.isRoot(), Name::parent))
        .forEach(
            folder ->
                diff.changes.computeIfPresent(
                    folder, (name, change) -> change.directory() ? Change.PARENT : change));
    return diff;
  }

  private void add(Entry entry, InputStream body) throws IOException {
    if (ignored.stream().anyMatch(entry.name()::startsWith)) {
      return;
    }
    if (entry.type() == Entry.Type.WHITEOUT) {
      changes.put(entry.name(), Change.REMOVED);
      return;
    }
    String group = "";
    if (entry.type() == Entry.Type.HARDLINK) {
      linked.add(entry.hardlinkTarget());
      group = entry.hardlinkTarget().toString();
    }
    boolean directory = entry.type() == Entry.Type.DIRECTORY || entry.type() == Entry.Type.OPAQUE;
    changes.put(entry.name(), new Change(Change.Kind.WRITTEN, directory, group, true));
    sorter.add(entry, body);
  }

  @Override
  public Map<Name, Change> changes() {
    return changes;
  }

  @Override
  public void copyOut(NavigableSet<Name> names, EntrySink sink) throws IOException {
    sorter.retain(names::contains);
    sorter.into(sink);
  }

  @Override
  public void close() throws IOException {
    sorter.close();
  }
}
