package dev.varve.sandbox;

import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * A file system in memory. Links are kept but not followed. Each write makes a new {@link File}.
 */
final class MemoryFiles implements EntrySink {
  record File(Entry entry, byte[] body) {
    void sendTo(EntrySink sink, Name as) throws IOException {
      sink.add(entry.withName(as), new ByteArrayInputStream(body));
    }
  }

  final NavigableMap<Name, File> files = new TreeMap<>();

  MemoryFiles copy() {
    MemoryFiles copy = new MemoryFiles();
    copy.files.putAll(files);
    return copy;
  }

  @Override
  public void add(Entry entry, InputStream body) throws IOException {
    if (entry.type() == Entry.Type.WHITEOUT) {
      remove(entry.name());
    } else if (!entry.name().isRoot()) {
      files.put(entry.name(), new File(entry, body.readAllBytes()));
    }
  }

  void remove(Name tree) {
    files.keySet().removeIf(name -> name.startsWith(tree));
  }

  /** Sends what a folder holds, named from there. */
  void send(Name folder, EntrySink sink) throws IOException {
    for (File file : files.values()) {
      Name name = file.entry().name();
      if (name.startsWith(folder) && !name.equals(folder)) {
        file.sendTo(sink, Name.of(name.text().substring(folder.text().length())));
      }
    }
  }

  /** A sink for entries that are named from a folder. */
  EntrySink in(Name folder) {
    return (entry, body) -> add(entry.withName(folder.resolve(entry.name())), body);
  }
}
