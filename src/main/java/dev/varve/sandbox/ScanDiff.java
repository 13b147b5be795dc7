package dev.varve.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A sandbox's changes, as the difference between two scans of its files. */
public final class ScanDiff implements Diff {
  /** Makes a tar of the files that a list names, each ended by a NUL, in that order. */
  public interface Packer {
    /** {@code function} is one that the toolbox and the native runner's script both have. */
    InputStream pack(String function, byte[] list) throws IOException;
  }

  private final Packer packer;
  private final Map<Name, Change> changes;
  private final Map<Name, Long> times;
  private boolean expendable;

  private ScanDiff(Packer packer, Map<Name, Change> changes, Map<Name, Long> times) {
    this.packer = packer;
    this.changes = changes;
    this.times = times;
  }

  /** Compares a sandbox's files with those in {@code before}, which it uses up. */
  public static Diff since(Map<Name, FileScan.Stat> before, FileScan.Lister lister, Packer packer)
      throws IOException {
    Map<Name, Change> all = new HashMap<>();
    Map<Name, Long> times = new HashMap<>();
    Set<Name> noLongerFolders = new HashSet<>();
    BiConsumer<Name, FileScan.Stat> compare =
        (name, now) -> {
          if (now.isSocket()) {
            return;
          }
          FileScan.Stat old = before.remove(name);
          if (old != null && old.isDirectory() && !now.isDirectory()) {
            noLongerFolders.add(name);
          }
          String group = now.isDirectory() || now.links() == 1 ? "" : Long.toString(now.inode());
          compare(old, now)
              .map(
                  kind ->
                      new Change(
                          kind,
                          now.isDirectory(),
                          group,
                          old != null,
                          now.type() == 'f' ? now.size() : 0))
              .ifPresent(change -> all.put(name, change));
          if (now.type() == 'f' && all.containsKey(name)) {
            times.put(name, now.mtime());
          }
        };
    FileScan.run(lister, compare);
    // One whiteout takes a folder with all that is in it, and none may lie under a file.
    for (Name gone : before.keySet()) {
      if (!before.containsKey(gone.parent()) && !noLongerFolders.contains(gone.parent())) {
        all.put(gone, Change.REMOVED);
      }
    }
    return new ScanDiff(packer, all, times);
  }

  private static Optional<Change.Kind> compare(FileScan.@Nullable Stat old, FileScan.Stat now) {
    if (old == null
        || old.type() != now.type()
        || old.mode() != now.mode()
        || old.uid() != now.uid()
        || old.gid() != now.gid()) {
      return Optional.of(Change.Kind.WRITTEN);
    }
    if (now.isDirectory()) {
      // overlayfs may number a folder anew whenever it is looked up.
      return old.ctime() == now.ctime() ? Optional.empty() : Optional.of(Change.Kind.TOUCHED);
    }
    return old.ctime() == now.ctime() && old.inode() == now.inode()
        ? Optional.empty()
        : Optional.of(Change.Kind.WRITTEN);
  }

  @Override
  public Map<Name, Change> changes() {
    return changes;
  }

  @Override
  public Map<Name, Long> times() {
    return times;
  }

  @Override
  public void mayDestroyFiles() {
    expendable = true;
  }

  @Override
  public void copyOut(NavigableSet<Name> names, EntrySink sink) throws IOException {
    if (names.isEmpty()) {
      return;
    }
    ByteArrayOutputStream list = new ByteArrayOutputStream();
    for (Name name : names) {
      list.writeBytes("./".getBytes(UTF_8));
      list.writeBytes(name.bytes());
      list.write(0);
    }
    try (InputStream tar =
        packer.pack(expendable ? "pack_while_freed" : "pack", list.toByteArray())) {
      TarReader.readPlain(tar, GnuTar.unescaping(sink));
    }
  }
}
