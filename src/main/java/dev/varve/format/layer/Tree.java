package dev.varve.format.layer;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The merged root file system of a stack of layers. One thread applies them, lowest first. */
public final class Tree {
  /** As many as Linux follows. */
  private static final int MAX_SYMLINKS = 40;

  /** What stands at a name, and the layer that put it there. */
  public record Node(Listing.Item item, int layer) {}

  private record Slot(EncodedItem item, int layer) {
    Node node() {
      return new Node(item.decode(), layer);
    }
  }

  /** A hard link, and the file that it was made to, which a later layer may remove. */
  private record Link(Slot self, Slot file) {}

  private final NavigableMap<Name, Slot> slots = new TreeMap<>();
  private final SortedMap<Name, Link> links = new TreeMap<>();

  // A search of the sorted map is most of what an entry costs, and these two spare all but one.
  private final Set<Name> everFolders = new HashSet<>();
  private final Set<Name> knownFolders = new HashSet<>();

  /** Another tree with the same files, on which other layers can be laid. */
  Tree copy() {
    Tree copy = new Tree();
    copy.slots.putAll(slots);
    copy.links.putAll(links);
    copy.everFolders.addAll(everFolders);
    copy.knownFolders.addAll(knownFolders);
    return copy;
  }

  /** Lays a layer on top; {@code layer} is the number that its nodes will carry. */
  public void apply(Listing listing, int layer) {
    // A marker affects only lower layers, wherever it stands in its own.
    for (EncodedItem item : listing.encoded()) {
      if (item.type().isMarker()) {
        clearBelow(item.name());
      }
      if (item.type() == Entry.Type.WHITEOUT) {
        slots.remove(item.name());
      }
    }
    for (EncodedItem item : listing.encoded()) {
      if (!item.type().isMarker()) {
        put(item, layer);
      }
    }
    rerootLinks();
  }

  /** A view of every name. A folder for which no layer has an entry is not in it. */
  public SortedMap<Name, Node> nodes() {
    return Collections.unmodifiableSortedMap(Maps.transformValues(slots, Slot::node));
  }

  /** The names of the symbolic links. */
  public List<Name> symlinks() {
    return slots.entrySet().stream()
        .filter(slot -> slot.getValue().item.type() == Entry.Type.SYMLINK)
        .map(Map.Entry::getKey)
        .toList();
  }

  /** Everything that is seen, as one layer. */
  public Listing flattened() {
    return new Listing(slots.values().stream().map(Slot::item).toList());
  }

  /** Where a name leads, following symbolic links inside the image; empty if to nothing. */
  public Optional<Name> resolve(Name name) {
    return resolve(name, link -> {});
  }

  /** The symbolic links through which a name leads, and then what it leads to, if anything. */
  public List<Name> route(Name name) {
    List<Name> route = new ArrayList<>();
    resolve(name, route::add).ifPresent(route::add);
    return route;
  }

  private Optional<Name> resolve(Name name, Consumer<Name> links) {
    Deque<String> rest = new ArrayDeque<>(components(name.latin1()));
    Name at = Name.ROOT;
    int followed = 0;
    while (!rest.isEmpty()) {
      String component = rest.pop();
      Name next = component.equals("..") ? at.parent() : at.resolve(Name.ofLatin1(component));
      Slot slot = knownFolders.contains(next) ? null : slots.get(next);
      if (slot != null && slot.item.type() == Entry.Type.SYMLINK) {
        String target = slot.item.decode().entry().link().latin1();
        if (++followed > MAX_SYMLINKS || target.isEmpty() || target.indexOf('\0') >= 0) {
          return Optional.empty();
        }
        links.accept(next);
        Lists.reverse(components(target)).forEach(rest::push);
        at = target.startsWith("/") ? Name.ROOT : at;
      } else if (isFolder(next) || (slot != null && rest.isEmpty())) {
        at = next;
      } else {
        return Optional.empty();
      }
    }
    return Optional.of(at);
  }

  private static List<String> components(String path) {
    return Splitter.on('/').omitEmptyStrings().splitToList(path);
  }

  /** The names in a folder, in order. Those of folders that have no entry are among them. */
  List<Name> children(Name folder) {
    List<Name> children = new ArrayList<>();
    Name next = slots.higherKey(folder);
    while (next != null && next.startsWith(folder)) {
      while (!next.parent().equals(folder)) {
        next = next.parent();
      }
      children.add(next);
      next = slots.ceilingKey(next.afterContents());
    }
    return children;
  }

  boolean isFolder(Name name) {
    if (knownFolders.contains(name)) {
      return true;
    }
    Slot slot = slots.get(name);
    return slot == null
        ? name.isRoot() || !below(name).isEmpty()
        : slot.item.type() == Entry.Type.DIRECTORY;
  }

  private void clearBelow(Name name) {
    if (everFolders.contains(name)) {
      knownFolders.remove(name);
      below(name).keySet().forEach(knownFolders::remove);
      below(name).clear();
    }
  }

  private SortedMap<Name, Slot> below(Name folder) {
    return folder.isRoot() ? slots : slots.subMap(folder, false, folder.afterContents(), false);
  }

  /**
   * Where an entry lands: {@code lib/x} goes through {@code lib -> usr/lib}, and leaves it a link.
   */
  public Name place(Name name) {
    return isFolder(name.parent())
        ? name
        : resolve(name.parent()).map(folder -> folder.resolve(name.last())).orElse(name);
  }

  private void put(EncodedItem item, int layer) {
    Name given = item.name();
    Name name = place(given);
    Slot slot = new Slot(item, layer);
    if (!name.equals(given)) {
      Listing.Item decoded = item.decode();
      slot = slot(decoded.entry().withName(name), decoded.content(), layer);
    }
    if (item.type() == Entry.Type.HARDLINK) {
      Name target = place(item.decode().entry().hardlinkTarget());
      Slot file = slots.get(target);
      Link chained = links.get(target);
      if (file != null) {
        links.put(
            name,
            new Link(slot, chained != null && chained.self.equals(file) ? chained.file : file));
      }
    }
    if (item.type() != Entry.Type.DIRECTORY) {
      clearBelow(name);
    } else {
      knownFolders.add(name);
    }
    Name folder = item.type() == Entry.Type.DIRECTORY ? name : name.parent();
    while (everFolders.add(folder)) {
      folder = folder.parent();
    }
    slots.put(name, slot);
  }

  /** Where a link group has lost its file, the first name that is left takes the old content. */
  private void rerootLinks() {
    links.entrySet().removeIf(link -> !link.getValue().self.equals(slots.get(link.getKey())));
    Map<Slot, Slot> heirs = new HashMap<>();
    for (Map.Entry<Name, Link> each : links.entrySet()) {
      Name name = each.getKey();
      Link link = each.getValue();
      if (link.file.equals(slots.get(link.file.item.name()))) {
        continue;
      }
      Listing.Item file = link.file.item.decode();
      Slot heir = heirs.get(link.file);
      if (heir == null) {
        heir = slot(file.entry().withName(name), file.content(), link.self.layer);
        heirs.put(link.file, heir);
        slots.put(name, heir);
      } else {
        Slot self = slot(heir.item.decode().entry().linkedAs(name), null, link.self.layer);
        slots.put(name, self);
        each.setValue(new Link(self, heir));
      }
    }
  }

  private static Slot slot(Entry entry, @Nullable Digest content, int layer) {
    return new Slot(EncodedItem.of(new Listing.Item(entry, content), /* replaces= */ false), layer);
  }
}
