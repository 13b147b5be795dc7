package dev.varve.format.tar;

import dev.varve.VarveException;
import dev.varve.format.compress.Codec;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;

/** Reads source archives, which come from anywhere and are not trusted to stay in their folder. */
public final class Archives {
  private Archives() {}

  /**
   * Gives the entries of a zip file, or of a tar with any compression, in the archive's order. It
   * refuses a name with {@code ..}, a name below a symbolic link, and a hard link to anything but
   * an earlier member, since each could reach outside the folder that the archive is unpacked in.
   */
  public static void read(Path file, EntrySink sink) throws IOException {
    EntrySink confined = new Confined(sink);
    if (Zip.isZip(file)) {
      Zip.read(file, confined);
      return;
    }
    try (InputStream tar = Codec.decompress(Files.newInputStream(file))) {
      TarReader.readPlain(tar, confined);
    }
  }

  private static final class Confined implements EntrySink {
    private final EntrySink sink;
    private final Set<Name> folders = new HashSet<>();
    private final Set<Name> leaves = new HashSet<>();

    Confined(EntrySink sink) {
      this.sink = sink;
    }

    @Override
    public void add(Entry entry, InputStream body) throws IOException {
      Name name = entry.name();
      if (entry.type() == Entry.Type.HARDLINK && !leaves.contains(entry.hardlinkTarget())) {
        throw new VarveException(
            "the archive's %s is a hard link to %s, which is no earlier file in it"
                .formatted(name, entry.hardlinkTarget()));
      }
      boolean isFolder = entry.type() == Entry.Type.DIRECTORY;
      if (!isFolder) {
        leaves.add(name);
        refuseIfBoth(name, name);
      }
      for (Name at = isFolder ? name : name.parent();
          !at.isRoot() && folders.add(at);
          at = at.parent()) {
        refuseIfBoth(at, name);
      }
      sink.add(entry, body);
    }

    private void refuseIfBoth(Name name, Name member) {
      if (leaves.contains(name) && folders.contains(name)) {
        throw new VarveException(
            "the archive's %s could leave its folder, since %s is both a folder and a link or file"
                .formatted(member, name));
      }
    }
  }
}
