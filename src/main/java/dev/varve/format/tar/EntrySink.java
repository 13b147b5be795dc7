package dev.varve.format.tar;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Predicate;

/** Consumes tar entries one at a time. */
public interface EntrySink {
  /**
   * Takes one entry. The body is empty unless the entry is a file. It is valid only during the
   * call, and the sink need neither read nor close it.
   */
  void add(Entry entry, InputStream body) throws IOException;

  /** Takes an entry that has no body. */
  default void add(Entry entry) throws IOException {
    add(entry, InputStream.nullInputStream());
  }

  /** Adds a plain file that belongs to root. */
  default void addFile(String path, byte[] bytes) throws IOException {
    add(Entry.file(Name.of(path), 0644, bytes.length), new ByteArrayInputStream(bytes));
  }

  /** Adds a file of the host, as one that belongs to root. */
  default void addFile(Name name, int mode, Path file) throws IOException {
    try (InputStream body = Files.newInputStream(file)) {
      add(Entry.file(name, mode, Files.size(file)), body);
    }
  }

  /** Adds a folder that belongs to root. */
  default void addFolder(String path) throws IOException {
    add(Entry.directory(Name.of(path), 0755));
  }

  /** A sink that puts entries, and the targets of hard links, into a folder of this one. */
  default EntrySink below(Name folder) {
    return (entry, body) -> {
      Name name = folder.resolve(entry.name());
      add(
          entry.type() == Entry.Type.HARDLINK
              ? entry.withName(folder.resolve(entry.hardlinkTarget())).linkedAs(name)
              : entry.withName(name),
          body);
    };
  }

  /** A sink that passes on to this one only the regular files whose names are wanted. */
  default EntrySink onlyFiles(Predicate<Name> wanted) {
    return (entry, body) -> {
      if (entry.type() == Entry.Type.FILE && wanted.test(entry.name())) {
        add(entry, body);
      }
    };
  }
}
