package dev.varve.builder.copy;

import com.google.common.collect.Maps;
import com.google.common.primitives.Longs;
import dev.varve.format.layer.FileTree;
import dev.varve.format.layer.Grouping;
import dev.varve.format.layer.Slicing;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.LinkResolver;
import dev.varve.format.tar.Name;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.inspect.database.PackageOwners;
import dev.varve.storage.progress.CheckException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.commons.io.function.IOSupplier;

/**
 * The files that an instruction lays on a root file system, before they are written. No sandbox is
 * needed for that.
 */
public final class LayerDraft {
  /**
   * @param inode what the names of one file have in common
   */
  private record Drafted(Entry entry, Object inode, IOSupplier<InputStream> body) {}

  private final FileTree below;
  private final long time;
  private final NavigableMap<Name, Drafted> files = new TreeMap<>();

  /** Folders below that something else has taken the place of. */
  private final Set<Name> replaced = new HashSet<>();

  /** {@code time} is that of the folders that it makes. */
  public LayerDraft(FileTree below, long time) {
    this.below = below;
    this.time = time;
  }

  /** What is at a name now. */
  public Optional<Entry> at(Name name) throws IOException {
    Drafted drafted = files.get(name);
    if (drafted != null) {
      return Optional.of(drafted.entry);
    }
    return replaced.stream().anyMatch(name::startsWith) ? Optional.empty() : below.entry(name);
  }

  public boolean isFolder(Name name) throws IOException {
    return at(name).filter(entry -> entry.type() == Entry.Type.DIRECTORY).isPresent();
  }

  /**
   * Whether a file would take the place of one below that has its size and its time, but other
   * bytes.
   */
  public boolean hidesAnotherOfItsTime(Entry file, IOSupplier<Digest> content) throws IOException {
    Optional<Entry> old = below.entry(file.name()).filter(entry -> entry.type() == Entry.Type.FILE);
    return old.filter(entry -> entry.size() == file.size() && entry.mtime() == file.mtime())
            .isPresent()
        && !below.content(file.name()).equals(content.get());
  }

  /** When a name came to have these bytes. It is {@code earliest} if no file below has the name. */
  long timeOfChange(Name name, Digest content, long earliest) throws IOException {
    Optional<Entry> old = below.entry(name).filter(entry -> entry.type() == Entry.Type.FILE);
    if (old.isEmpty()) {
      return earliest;
    }
    return below.content(name).equals(content)
        ? Longs.constrainToRange(old.get().mtime(), earliest, time)
        : time;
  }

  /** Follows every link of a name below {@code root}, none of which leads out of that. */
  public Name resolve(Name root, Name name) throws IOException {
    return root.resolve(
        new LinkResolver(
                next -> at(root.resolve(next)).map(entry -> entry.link().latin1()).orElse(""))
            .resolve(name));
  }

  /** Makes a folder and those above it, where they are missing. No link is followed. */
  public void makeFolders(Name folder, int mode, Optional<Chown> owner) throws IOException {
    if (isFolder(folder)) {
      return;
    }
    if (at(folder).isPresent()) {
      throw new CheckException(folder + " must be a folder, and is a file");
    }
    makeFolders(folder.parent(), mode, owner);
    Entry parent = at(folder.parent()).orElseThrow();
    // The kernel hands a folder's setgid bit and its group on.
    int setgid = parent.mode() & 02000;
    put(
        owner
            .orElse(new Chown(0, setgid == 0 ? 0 : parent.gid()))
            .appliedTo(Entry.directory(folder, mode | setgid).withMtime(time)));
  }

  /** Puts something that has no bytes, in a folder that is there. */
  public void put(Entry entry) throws IOException {
    put(entry, new Object(), InputStream::nullInputStream);
  }

  public void put(Entry entry, Object inode, IOSupplier<InputStream> body) throws IOException {
    Name name = entry.name();
    if (entry.type() != Entry.Type.DIRECTORY && isFolder(name)) {
      files.subMap(name, name.afterContents()).clear();
      replaced.add(name);
    }
    files.put(name, new Drafted(entry, inode, body));
    for (Name folder = name.parent();
        !folder.isRoot() && !files.containsKey(folder);
        folder = folder.parent()) {
      files.put(
          folder, new Drafted(at(folder).orElseThrow(), folder, InputStream::nullInputStream));
    }
  }

  /** Gives a file that was put here another name. */
  public void link(Name name, Name target) throws IOException {
    Drafted file = files.get(target);
    if (file == null || file.entry.type() == Entry.Type.DIRECTORY) {
      throw new CheckException(
          name + " is a hard link to " + target + ", which is no earlier file of its archive");
    }
    put(file.entry.withName(name), file.inode, file.body);
  }

  public Set<Name> names() {
    return files.keySet();
  }

  public Slicing slicing(Path scratch) throws IOException {
    Map<Object, Name> firsts = new HashMap<>();
    List<Slicing.Item> items = new ArrayList<>();
    for (Drafted file : files.values()) {
      Name name = file.entry.name();
      if (file.entry.type() != Entry.Type.DIRECTORY) {
        items.add(
            new Slicing.Item(
                name,
                firsts.computeIfAbsent(file.inode, any -> name).latin1(),
                below.entry(name).isPresent(),
                file.entry.size()));
      }
    }
    PackageOwners owners = new PackageOwners(scratch);
    if (Grouping.mayGroup(items)) {
      into(owners, PackageOwners::reads);
    }
    return Slicing.of(items, KernelFiles::slice, owners::of);
  }

  /** Gives its entries in order, with the folders above them. */
  public void into(EntrySink sink) throws IOException {
    into(sink, name -> true);
  }

  public void into(EntrySink sink, Predicate<Name> wanted) throws IOException {
    Map<Object, Entry> firsts = new HashMap<>();
    for (Drafted file : Maps.filterKeys(files, wanted::test).values()) {
      Entry first = firsts.putIfAbsent(file.inode, file.entry);
      try (InputStream body = first == null ? file.body.get() : InputStream.nullInputStream()) {
        sink.add(first == null ? file.entry : first.linkedAs(file.entry.name()), body);
      }
      if (file.entry.type() == Entry.Type.DIRECTORY && replaced.contains(file.entry.name())) {
        sink.add(Entry.opaque(file.entry.name()));
      }
    }
  }
}
