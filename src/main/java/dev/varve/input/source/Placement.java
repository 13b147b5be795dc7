package dev.varve.input.source;

import dev.varve.VarveException;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/**
 * The last step of every source: puts its entries in their folder, strips them of all that depends
 * on where they were made, and lets none be written anywhere else.
 *
 * <p>A {@link Name} cannot climb, so the only ways out are through a symbolic link and by a hard
 * link. Every folder is stated before its contents, which also replaces a link that another source
 * left under that name.
 */
final class Placement implements EntrySink {
  private final String source;
  private final Name folder;
  private final EntrySink sink;
  private final boolean keepsModes;
  private final Map<Name, Entry> placed = new HashMap<>();

  private Placement(String source, Name folder, EntrySink sink, boolean keepsModes)
      throws IOException {
    this.source = source;
    this.folder = folder;
    this.sink = sink;
    this.keepsModes = keepsModes;
    makeFolders(folder, folder);
  }

  /** Makes {@code folder}, even if nothing follows; {@code source} names the source in errors. */
  static Placement begin(String source, Name folder, EntrySink sink) throws IOException {
    return new Placement(source, folder, sink, false);
  }

  /**
   * For what a step made, whose modes are its own choice. Root owns it now, so no setuid bit stays.
   */
  static Placement keepingModes(String source, Name folder, EntrySink sink) throws IOException {
    return new Placement(source, folder, sink, true);
  }

  @Override
  public void add(Entry entry, InputStream body) throws IOException {
    Name name = folder.resolve(entry.name());
    switch (entry.type()) {
      case DIRECTORY -> {
        if (keepsModes && !placed.containsKey(name)) {
          place(Entry.directory(name, entry.mode() & 0777), body);
        }
        makeFolders(name, name);
      }
      case FILE ->
          place(
              Entry.file(
                  name, keepsModes ? entry.mode() & 0777 : fileMode(entry.mode()), entry.size()),
              body);
      case SYMLINK -> place(Entry.symlink(name, entry.linkTarget()), body);
      case HARDLINK -> place(linked(entry).linkedAs(name), body);
      default -> {
        // Devices and pipes are no source code.
      }
    }
  }

  /** Only the owner's execute bit counts, as in git: a umask changes the others. */
  static int fileMode(int mode) {
    return (mode & 0100) == 0 ? 0644 : 0755;
  }

  private Entry linked(Entry link) {
    Entry target = placed.get(folder.resolve(link.hardlinkTarget()));
    if (target == null || target.type() == Entry.Type.DIRECTORY) {
      throw new VarveException(
          "%s: %s is a hard link to %s, which is not one of its files"
              .formatted(source, link.name(), link.hardlinkTarget()));
    }
    return target;
  }

  private void place(Entry entry, InputStream body) throws IOException {
    makeFolders(entry.name().parent(), entry.name());
    Entry earlier = placed.put(entry.name(), entry);
    if (entry.name().isRoot() || (earlier != null && earlier.type() != entry.type())) {
      throw new VarveException(
          "%s holds /src%s twice, as two kinds of file".formatted(source, entry.name()));
    }
    sink.add(entry, body);
  }

  private void makeFolders(Name innermost, Name content) throws IOException {
    Deque<Name> missing = new ArrayDeque<>();
    Name name = innermost;
    for (; !name.isRoot() && !placed.containsKey(name); name = name.parent()) {
      missing.push(name);
    }
    Entry present = placed.get(name);
    if (present != null && present.type() != Entry.Type.DIRECTORY) {
      throw new VarveException(
          "%s would write /src%s through /src%s, which is a link or a file and not a folder"
              .formatted(source, content, name));
    }
    for (Name made : missing) {
      Entry entry = Entry.directory(made, 0755);
      placed.put(made, entry);
      sink.add(entry);
    }
  }
}
