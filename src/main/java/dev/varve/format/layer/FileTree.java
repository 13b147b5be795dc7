package dev.varve.format.layer;

import com.google.common.collect.Lists;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.BodySpool;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.LinkResolver;
import dev.varve.format.tar.Name;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.io.function.IOFunction;

/** Files that can be looked up by name. No method follows a link, unless it says so. */
public interface FileTree {
  /** A hard link is given as the file that it is. */
  Optional<Entry> entry(Name name) throws IOException;

  /** In order. */
  List<Name> children(Name folder) throws IOException;

  Digest content(Name file) throws IOException;

  /** The one name that all the names of a file share. */
  default Name inode(Name file) {
    return file;
  }

  /**
   * Readies the bytes of some files, and returns what opens each. They may be put into {@code
   * spool}.
   */
  IOFunction<Name, InputStream> open(Collection<Name> files, BodySpool spool) throws IOException;

  /** Follows every link, as under chroot. What the name leads to need not exist. */
  default Name resolve(Name name) throws IOException {
    return new LinkResolver(at -> entry(at).map(entry -> entry.link().latin1()).orElse(""))
        .resolve(name);
  }

  /** Gives everything, in order. */
  default void into(EntrySink sink, BodySpool spool) throws IOException {
    List<Entry> all = new ArrayList<>();
    Deque<Name> open = new ArrayDeque<>(children(Name.ROOT));
    while (!open.isEmpty()) {
      Entry entry = entry(open.pop()).orElseThrow();
      all.add(entry);
      Lists.reverse(children(entry.name())).forEach(open::push);
    }
    IOFunction<Name, InputStream> bodies =
        open(
            all.stream().filter(entry -> entry.type() == Entry.Type.FILE).map(Entry::name).toList(),
            spool);
    Map<Name, Entry> firsts = new HashMap<>();
    for (Entry entry : all) {
      Entry first = firsts.putIfAbsent(inode(entry.name()), entry);
      try (InputStream body =
          first == null && entry.type() == Entry.Type.FILE
              ? bodies.apply(entry.name())
              : InputStream.nullInputStream()) {
        sink.add(first == null ? entry : first.linkedAs(entry.name()), body);
      }
    }
  }
}
