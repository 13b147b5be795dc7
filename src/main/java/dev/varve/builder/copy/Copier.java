package dev.varve.builder.copy;

import dev.varve.format.compress.Codec;
import dev.varve.format.compress.DamagedArchiveException;
import dev.varve.format.layer.FileTree;
import dev.varve.format.tar.BodySpool;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarReader;
import dev.varve.input.source.ContextFolder;
import dev.varve.recipe.stage.FileMode;
import dev.varve.recipe.stage.FileOrigin;
import dev.varve.recipe.stage.StageStep;
import dev.varve.storage.progress.CheckException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.io.function.IOFunction;

/**
 * Puts selected files into a draft, by BuildKit's rules.
 *
 * @param spool holds the bytes until the draft is written
 * @param time that of the layer
 */
public record Copier(
    LayerDraft draft, BodySpool spool, Optional<Chown> owner, FileMode chmod, long time) {

  /** A selection that is ready to be read. */
  private record Opened(FileTree tree, IOFunction<Name, InputStream> bodies, Dating times) {}

  /** The time that a source gets under its new name. */
  private interface Dating {
    long of(Entry source, Name name) throws IOException;
  }

  /**
   * A stage's files keep their times.
   *
   * @param destination ends in a slash if it must be a folder
   * @param checkedOut the time of all other files
   */
  public void copy(
      StageStep.Copied source, Selection selection, String destination, long checkedOut)
      throws IOException {
    Opened opened =
        open(
            selection,
            source.from() instanceof FileOrigin.Rootfs
                ? (entry, name) -> entry.mtime()
                : asCheckedOut(selection, checkedOut));
    for (Selection.Match match : selection.matches()) {
      if (!(source.unpack()
          && match.entry().type() == Entry.Type.FILE
          && unpack(opened, match.entry().name(), destination))) {
        copy(opened, match, destination);
      }
    }
  }

  void copy(Selection selection, String destination) throws IOException {
    Opened opened = open(selection, (entry, name) -> time);
    for (Selection.Match match : selection.matches()) {
      copy(opened, match, destination);
    }
  }

  private Opened open(Selection selection, Dating times) throws IOException {
    return new Opened(selection.tree(), selection.tree().open(selection.files(), spool), times);
  }

  /**
   * As with Docker, a checkout is older than what any line makes. Only a file that takes the place
   * of other bytes is as new as its line, unless a build on the host made it.
   */
  private Dating asCheckedOut(Selection selection, long checkedOut) throws IOException {
    FileTree tree = selection.tree();
    Map<Name, Integer> ages =
        tree instanceof ContextFolder folder ? folder.products(selection.files()) : Map.of();
    return (source, name) ->
        source.type() == Entry.Type.FILE && !ages.containsKey(source.name())
            ? draft.timeOfChange(name, tree.content(source.name()), checkedOut)
            : checkedOut - ages.getOrDefault(source.name(), 0);
  }

  private void copy(Opened from, Selection.Match match, String destination) throws IOException {
    Name written = Name.of(destination);
    makeFolders(draft.resolve(Name.ROOT, destination.endsWith("/") ? written : written.parent()));
    Name target = draft.resolve(Name.ROOT, written);
    if (match.entry().type() != Entry.Type.DIRECTORY) {
      makeFolders(target.parent());
      place(
          from,
          match,
          match.entry(),
          draft.isFolder(target) ? target.resolve(match.called()) : target);
      return;
    }
    makeFolders(target);
    for (Selection.Taken taken : match.inside()) {
      Name name = target.resolve(taken.name());
      if (taken.wanted() || !draft.isFolder(name)) {
        place(from, match, taken.entry(), name);
      }
    }
  }

  private void makeFolders(Name folder) throws IOException {
    draft.makeFolders(folder, chmod.ofNewFolder(), owner);
  }

  private void place(Opened from, Selection.Match match, Entry source, Name name)
      throws IOException {
    boolean folder = source.type() == Entry.Type.DIRECTORY;
    if (draft.at(name).isPresent() && folder != draft.isFolder(name)) {
      throw new CheckException(
          folder
              ? "a folder cannot be copied over %s, which is a file or a link".formatted(name)
              : "a file cannot be copied over the folder " + name);
    }
    Entry entry = owned(source.withName(name).withMtime(from.times.of(source, name)));
    if (source.type() != Entry.Type.SYMLINK) {
      entry = entry.withMode(chmod.appliedTo(source.mode(), folder));
    }
    if (source.type() == Entry.Type.FILE) {
      // Two stages can give other files one time, and Python would go on with the old one's
      // bytecode.
      if (draft.hidesAnotherOfItsTime(entry, () -> from.tree.content(source.name()))) {
        entry = entry.withMtime(time);
      }
      // As in BuildKit, the files of two matches share no inode.
      draft.put(
          entry,
          List.of(from, match.called(), match.entry().name(), from.tree.inode(source.name())),
          () -> from.bodies.apply(source.name()));
    } else {
      draft.put(entry);
    }
  }

  private Entry owned(Entry entry) {
    return owner.map(chown -> chown.appliedTo(entry)).orElse(entry);
  }

  /**
   * Unpacks a file, unless it does not begin as a tar does. Its members keep their modes, owners
   * and times.
   */
  private boolean unpack(Opened from, Name file, String destination) throws IOException {
    Name folder = draft.resolve(Name.ROOT, Name.of(destination));
    AtomicBoolean isTar = new AtomicBoolean();
    try (InputStream tar = Codec.decompress(from.bodies.apply(file))) {
      TarReader.readPlain(
          tar,
          (member, body) -> {
            if (!isTar.getAndSet(true)) {
              draft.makeFolders(folder, 0755, owner);
            }
            unpack(member, body, folder);
          });
    } catch (DamagedArchiveException e) {
      if (isTar.get()) {
        throw new CheckException(file + " cannot be unpacked: " + e.getMessage());
      }
    }
    return isTar.get();
  }

  private void unpack(Entry member, InputStream body, Name folder) throws IOException {
    Name name = within(folder, member.name());
    draft.makeFolders(name.parent(), 0755, Optional.empty());
    if (member.type() == Entry.Type.HARDLINK) {
      draft.link(name, within(folder, member.hardlinkTarget()));
    } else {
      BodySpool.Stored stored = spool.store(member, body);
      Entry entry = member.withName(name).withMtime(Math.max(0, member.mtime()));
      draft.put(
          owned(member.type() == Entry.Type.SYMLINK ? entry.withMode(0777) : entry),
          new Object(),
          () -> spool.open(stored));
    }
  }

  private Name within(Name folder, Name member) throws IOException {
    return draft.resolve(folder, member.parent()).resolve(member.last());
  }
}
