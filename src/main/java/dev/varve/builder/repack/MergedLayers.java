package dev.varve.builder.repack;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.varve.VarveException;
import dev.varve.format.layer.Listing;
import dev.varve.format.tar.Bytes;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.LinkResolver;
import dev.varve.format.tar.Name;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.commons.io.function.IOConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The files that a container sees of a stack of layers, and where the bytes of each lie.
 *
 * <p>It works as Docker, containerd and Podman do: each layer is unpacked into an empty folder, and
 * that is laid over the others. {@link Tree} instead unpacks each layer into the one below. The two
 * differ only for odd layers, but what is written from here must be what the image ran as.
 */
final class MergedLayers {
  /** The place of an entry: its layer, and its number in that layer's tar. */
  record Origin(int layer, int index) {}

  /** A name of the result. The first name of a file has its bytes, and the others link to it. */
  record Member(Entry entry, @Nullable Origin body) {}

  /** What one or more names stand for. */
  private final class Inode {
    private final Entry.Type type;
    // Null for a whiteout, and for a folder that has no entry.
    private final @Nullable Origin origin;
    private @Nullable Entry afterLinks;
    private boolean opaque;

    Inode(Entry.Type type, @Nullable Origin origin) {
      this.type = type;
      this.origin = origin;
    }

    Entry entry(Name name) {
      if (origin == null) {
        return Entry.directory(name, 0755);
      }
      return requireNonNullElse(
              afterLinks, layers.get(origin.layer).items().get(origin.index).entry())
          .withName(name);
    }

    /** Engines apply a link's header to the file, and setting its owner clears its capabilities. */
    void link(Entry link) {
      Entry file = entry(link.name());
      Map<String, Bytes> xattrs = new HashMap<>(file.xattrs());
      xattrs.remove("security.capability");
      xattrs.putAll(link.xattrs());
      afterLinks =
          file.withMode(type == Entry.Type.SYMLINK ? file.mode() : link.mode())
              .withOwner(link.uid(), link.gid())
              .withMtime(link.mtime())
              .withXattrs(xattrs);
    }
  }

  private final List<Listing> layers;
  private final NavigableMap<Name, Inode> merged = new TreeMap<>();
  private final List<String> doubts = new ArrayList<>();

  /** The lowest layer comes first. */
  MergedLayers(List<Listing> layers) throws IOException {
    this.layers = layers;
    for (int layer = 0; layer < layers.size(); layer++) {
      new Unpacked(layer).layOnTop();
    }
  }

  /** What the layers do that tools without overlays read in another way. */
  List<String> doubts() {
    return doubts;
  }

  /** In the order of their names. Every folder has an entry. */
  void forEach(IOConsumer<Member> action) throws IOException {
    Map<Inode, Entry> firsts = new HashMap<>();
    for (Map.Entry<Name, Inode> each : merged.entrySet()) {
      Inode inode = each.getValue();
      Entry entry = inode.entry(each.getKey());
      Entry first = inode.afterLinks == null ? null : firsts.putIfAbsent(inode, entry);
      action.accept(
          first == null
              ? new Member(entry, entry.size() > 0 ? inode.origin : null)
              : new Member(first.linkedAs(entry.name()), null));
    }
  }

  private static void clearBelow(NavigableMap<Name, Inode> tree, Name folder) {
    tree.subMap(folder, false, folder.afterContents(), false).clear();
  }

  private static boolean is(Entry.Type type, @Nullable Inode inode) {
    return inode != null && inode.type == type;
  }

  /** A name with the links above it followed. */
  private static Name place(NavigableMap<Name, Inode> tree, Name name) throws IOException {
    if (is(Entry.Type.DIRECTORY, tree.get(name.parent()))) {
      return name;
    }
    LinkResolver.Existing links =
        at ->
            is(Entry.Type.SYMLINK, tree.get(at))
                ? requireNonNull(tree.get(at)).entry(at).link().latin1()
                : "";
    return new LinkResolver(links).place(name);
  }

  /** One layer in a folder of its own. */
  private final class Unpacked {
    private final int layer;
    private final NavigableMap<Name, Inode> tree = new TreeMap<>();

    Unpacked(int layer) throws IOException {
      this.layer = layer;
      int index = 0;
      for (Listing.Item item : layers.get(layer).items()) {
        add(item.entry(), new Origin(layer, index++));
      }
    }

    private void add(Entry entry, Origin origin) throws IOException {
      if (entry.type() == Entry.Type.OPAQUE) {
        makeOpaque(entry.name());
        return;
      }
      Name name = place(tree, entry.name());
      if (!makeFolder(name.parent())) {
        if (entry.type() == Entry.Type.WHITEOUT) {
          return;
        }
        throw new VarveException(
            "layer %d holds %s, but also a file in place of its folder".formatted(layer + 1, name));
      }
      Inode old = tree.get(name);
      if (entry.type() == Entry.Type.WHITEOUT) {
        // It concerns the lower layers alone.
        requireNonNull(tree.computeIfAbsent(name, any -> new Inode(entry.type(), null))).opaque =
            true;
        return;
      }
      Inode inode =
          entry.type() == Entry.Type.HARDLINK ? linked(entry) : new Inode(entry.type(), origin);
      if (inode.type != Entry.Type.DIRECTORY && is(Entry.Type.DIRECTORY, old)) {
        clearBelow(tree, name);
      } else if (inode.type == Entry.Type.DIRECTORY && old != null) {
        inode.opaque = old.opaque && old.type == Entry.Type.DIRECTORY;
        if (old.type != Entry.Type.DIRECTORY && is(Entry.Type.DIRECTORY, merged.get(name))) {
          doubt("removes " + name + " and makes it again, which keeps what was in it");
        }
      }
      tree.put(name, inode);
    }

    private void makeOpaque(Name folder) throws IOException {
      Name real = place(tree, folder.resolve(Name.of("marker"))).parent();
      if (real.isRoot()) {
        if (!merged.isEmpty()) {
          doubt("marks the root folder as opaque, which hides nothing");
        }
      } else if (makeFolder(real)) {
        requireNonNull(tree.get(real)).opaque = true;
      }
    }

    /** Returns false if a file is in the way. */
    private boolean makeFolder(Name name) {
      Inode old = tree.get(name);
      if (name.isRoot() || (old != null && old.type != Entry.Type.WHITEOUT)) {
        return name.isRoot() || is(Entry.Type.DIRECTORY, old);
      }
      if (!makeFolder(name.parent())) {
        return false;
      }
      Inode folder = new Inode(Entry.Type.DIRECTORY, null);
      folder.opaque = old != null;
      tree.put(name, folder);
      return true;
    }

    private Inode linked(Entry link) throws IOException {
      Name target = link.hardlinkTarget();
      Inode file = tree.get(place(tree, target));
      if (file == null) {
        file = merged.get(place(merged, target));
      }
      if (file == null || file.type == Entry.Type.DIRECTORY || file.type.isMarker()) {
        throw new VarveException(
            "layer %d makes %s a hard link to %s, which is no earlier file"
                .formatted(layer + 1, link.name(), target));
      }
      file.link(link);
      return file;
    }

    void layOnTop() {
      tree.forEach(this::lay);
    }

    private void lay(Name name, Inode inode) {
      Inode old = merged.get(name);
      boolean folder = inode.type == Entry.Type.DIRECTORY;
      if (is(Entry.Type.DIRECTORY, old) && (!folder || inode.opaque)) {
        clearBelow(merged, name);
      }
      boolean implied = folder && inode.origin == null;
      if (implied && is(Entry.Type.SYMLINK, old)) {
        doubt("writes into the link " + name + ", which turns it into a folder");
      }
      if (inode.type == Entry.Type.WHITEOUT) {
        merged.remove(name);
      } else if (!(implied && is(Entry.Type.DIRECTORY, old))) {
        merged.put(name, inode);
      }
    }

    private void doubt(String what) {
      doubts.add(
          "layer %d %s in Docker, and so in the repacked image; some other tools read it differently"
              .formatted(layer + 1, what));
    }
  }
}
