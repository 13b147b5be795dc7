package dev.varve.format.tar;

import static java.util.Objects.requireNonNull;

import dev.varve.VarveException;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Sorts tar entries by name, as writing a layer requires.
 *
 * <p>As when a tar is unpacked, a later entry replaces an earlier one of its name, and hard links
 * to the earlier one keep its content. The first name of each link group comes back as the file.
 */
public final class Sorter implements EntrySink, Entries, Closeable {
  private final BodySpool spool;

  // The names of one inode share one Stored object.
  private final SortedMap<Name, BodySpool.Stored> inodes = new TreeMap<>();
  private final Set<Name> whiteouts = new HashSet<>();
  private final Set<Name> opaques = new HashSet<>();

  public Sorter(Path scratchFolder) {
    spool = new BodySpool(scratchFolder);
  }

  @Override
  public void add(Entry entry, InputStream body) throws IOException {
    switch (entry.type()) {
      case WHITEOUT -> whiteouts.add(entry.name());
      case OPAQUE -> opaques.add(entry.name());
      default -> {
        BodySpool.Stored target =
            entry.type() == Entry.Type.HARDLINK ? inodes.get(entry.hardlinkTarget()) : null;
        inodes.put(
            entry.name(), isLinkable(target) ? requireNonNull(target) : spool.store(entry, body));
      }
    }
  }

  /** Forgets the other names. A link whose target goes takes over its content. */
  public void retain(Predicate<Name> keep) {
    inodes.keySet().removeIf(keep.negate());
  }

  private static boolean isLinkable(BodySpool.@Nullable Stored target) {
    return target != null && target.entry().type() != Entry.Type.DIRECTORY;
  }

  @Override
  public void into(EntrySink sink) throws IOException {
    Set<Name> names = new TreeSet<>(inodes.keySet());
    names.addAll(whiteouts);
    names.addAll(opaques);
    IdentityHashMap<BodySpool.Stored, Name> firstNames = new IdentityHashMap<>();
    for (Name name : names) {
      if (!inodes.containsKey(name)) {
        sink.add(whiteouts.contains(name) ? Entry.whiteout(name) : Entry.opaque(name));
        continue;
      }
      BodySpool.Stored inode = inode(name);
      Name first = firstNames.putIfAbsent(inode, name);
      if (first == null) {
        sink.add(inode.entry().withName(name), spool.open(inode));
      } else {
        sink.add(inode.entry().withName(first).linkedAs(name));
      }
      // One overlay layer cannot hold both a whiteout and a folder under one name.
      if (inode.entry().type() == Entry.Type.DIRECTORY
          && (opaques.contains(name) || whiteouts.contains(name))) {
        sink.add(Entry.opaque(name));
      }
    }
  }

  /** Follows the hard links that came before their targets. */
  private BodySpool.Stored inode(Name name) {
    BodySpool.Stored inode = requireNonNull(inodes.get(name));
    for (int hops = 0; inode.entry().type() == Entry.Type.HARDLINK; hops++) {
      Name target = inode.entry().hardlinkTarget();
      if (!isLinkable(inodes.get(target)) || hops > inodes.size()) {
        throw new VarveException(
            name + " is a hard link to " + target + ", which is no file of the archive");
      }
      inode = requireNonNull(inodes.get(target));
    }
    return inode;
  }

  @Override
  public void close() throws IOException {
    spool.close();
  }
}
