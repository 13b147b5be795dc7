package dev.varve.sandbox.runc;

import com.google.common.collect.Maps;
import dev.varve.format.tar.Bytes;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.LinkResolver;
import dev.varve.format.tar.Name;
import dev.varve.sandbox.GnuTar;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;

/** Makes entries safe for the host's tar, with deletions as overlayfs has them. */
final class OverlayWriter implements EntrySink {
  private static final List<String> NOT_THE_LAYERS =
      List.of("security.selinux", "trusted.", "user.overlay.");

  private final LinkResolver links;
  private final String opaqueAttribute;
  private final boolean makesDevices;
  private final EntrySink out;
  private final NavigableMap<Name, Entry> folders = new TreeMap<>();
  private final NavigableSet<Name> names = new TreeSet<>();
  private final List<Entry> markers = new ArrayList<>();

  private OverlayWriter(LinkResolver links, Privilege privilege, EntrySink out) throws IOException {
    this.links = links;
    this.opaqueAttribute = privilege.opaqueAttribute();
    this.makesDevices = !privilege.isNamespaced();
    this.out = GnuTar.escaping(out);
  }

  /** Writes entries for a new, empty folder. */
  static void write(Entries entries, Privilege privilege, EntrySink out) throws IOException {
    write(entries, new LinkResolver(name -> ""), privilege, out);
  }

  static void write(Entries entries, LinkResolver links, Privilege privilege, EntrySink out)
      throws IOException {
    OverlayWriter writer = new OverlayWriter(links, privilege, out);
    entries.into(writer);
    writer.finish();
  }

  @Override
  public void add(Entry given, InputStream body) throws IOException {
    if (given.type().isMarker()) {
      markers.add(given);
      return;
    }
    boolean device = given.type() == Entry.Type.BLOCK || given.type() == Entry.Type.CHARACTER;
    if (given.name().isRoot() || (device && !makesDevices)) {
      return;
    }
    Entry entry =
        links
            .place(given)
            .withXattrs(
                Maps.filterKeys(
                    given.xattrs(), name -> NOT_THE_LAYERS.stream().noneMatch(name::startsWith)));
    names.add(entry.name());
    if (entry.type() == Entry.Type.DIRECTORY) {
      folders.put(entry.name(), entry);
    } else {
      folders.remove(entry.name());
    }
    out.add(entry, body);
  }

  /** A marker concerns only lower layers, so what it becomes depends on all the rest. */
  private void finish() throws IOException {
    markers.sort(Entry.ORDER);
    for (Entry marker : markers) {
      Name name = links.place(marker.name());
      if (!name.isRoot() && !isAtOrBelowFile(name)) {
        mark(marker, name);
      }
    }
    // Once more, since tar dates a folder when it first leaves it.
    for (Entry folder : folders.descendingMap().values()) {
      out.add(folder);
    }
  }

  private void mark(Entry marker, Name name) throws IOException {
    boolean filled = !names.subSet(name, name.afterContents()).isEmpty();
    if (filled || marker.type() == Entry.Type.OPAQUE) {
      Entry folder = folders.getOrDefault(name, Entry.directory(name, 0755));
      Map<String, Bytes> xattrs = new HashMap<>(folder.xattrs());
      xattrs.put(opaqueAttribute, new Bytes("y"));
      folders.put(name, folder.withXattrs(xattrs));
    } else {
      out.add(
          new Entry(
              name, Entry.Type.CHARACTER, 0, 0, 0, 0, Bytes.EMPTY, 0, 0, Map.of(), marker.mtime()));
    }
    names.add(name);
  }

  private boolean isAtOrBelowFile(Name name) {
    for (Name at = name; !at.isRoot(); at = at.parent()) {
      if (names.contains(at) && !folders.containsKey(at)) {
        return true;
      }
    }
    return false;
  }
}
