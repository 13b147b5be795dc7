package dev.varve.inspect.database;

import static com.google.common.io.Files.simplifyPath;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;

import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The source package of each file, by the databases of dpkg, rpm, conda and pip that it is given.
 * It only decides which files share a blob, so a database that cannot be read just names none.
 */
public final class PackageOwners implements EntrySink {
  private static final int LONGEST_TEXT = 64 << 20;
  private static final Name USR = Name.of("usr");
  private static final List<Name> STATE =
      Stream.of("etc", "var", "usr/lib/sysimage").map(Name::of).toList();

  private final Path scratch;

  // A Python project that another manager installed belongs to that one's package.
  private final Map<Name, String> managed = new HashMap<>();
  private final Map<Name, String> python = new HashMap<>();

  // dpkg's status comes after its lists, which stand for their packages until then.
  private final Map<String, String> sourceOfList = new HashMap<>();

  public PackageOwners(Path scratch) {
    this.scratch = scratch;
  }

  /** Whether a file is part of a package database. */
  public static boolean reads(Name name) {
    return Dpkg.isList(name)
        || Dpkg.isStatus(name)
        || RpmDatabase.is(name)
        || CondaRecord.of(name).isPresent()
        || DistInfo.owning(name, "RECORD").isPresent();
  }

  /** Takes in a file of a database, and passes over any other entry. */
  @Override
  public void add(Entry entry, InputStream body) throws IOException {
    Name name = entry.name();
    if (entry.type() != Entry.Type.FILE || !reads(name)) {
      return;
    }
    if (RpmDatabase.is(name)) {
      readRpm(name, body);
    } else if (entry.size() <= LONGEST_TEXT) {
      read(name, new String(body.readAllBytes(), UTF_8));
    }
  }

  private void read(Name name, String text) {
    if (Dpkg.isList(name)) {
      own(managed, name.text(), text.lines().toList());
    } else if (Dpkg.isStatus(name)) {
      for (Dpkg.Paragraph paragraph : Dpkg.paragraphs(text)) {
        paragraph
            .lists()
            .forEach(list -> sourceOfList.put(list.text(), paragraph.identity().sourceName()));
      }
    }
    CondaRecord.of(name)
        .ifPresent(conda -> own(managed, conda.name(), CondaRecord.paths(name, text)));
    DistInfo.owning(name, "RECORD")
        .ifPresent(pip -> own(python, pip.project(), pip.paths(text.lines().toList())));
  }

  private void readRpm(Name name, InputStream body) throws IOException {
    Path copy = Files.createTempFile(scratch, "rpmdb", "");
    Files.copy(body, copy, StandardCopyOption.REPLACE_EXISTING);
    try (FileChannel channel = FileChannel.open(copy, READ, DELETE_ON_CLOSE)) {
      RpmDatabase.read(name, channel)
          .forEach((rpm, files) -> own(managed, rpm.sourceName(), files));
    } catch (IOException unreadable) {
      // Its files stay with those that no package owns.
    }
  }

  private static void own(Map<Name, String> owners, String owner, List<String> paths) {
    for (String path : paths) {
      String plain = path.contains("..") ? simplifyPath(path) : path;
      if (!plain.contains("\0") && !("/" + plain + "/").contains("/../")) {
        owners.putIfAbsent(Name.of(plain), owner);
      }
    }
  }

  /** What an install records or its scripts change belongs to no package, whichever lists it. */
  public Optional<String> of(Name file) {
    if (STATE.stream().anyMatch(file::startsWith)
        || file.latin1().contains(".dist-info/")
        || CondaRecord.of(file).isPresent()) {
      return Optional.empty();
    }

    String owner = managed.get(file);
    if (owner == null && file.startsWith(USR)) {
      // A package may list /lib, which is a link to /usr/lib.
      owner = managed.get(Name.ofLatin1(file.latin1().substring("usr".length())));
    }
    return Optional.ofNullable(
        owner == null ? python.get(file) : sourceOfList.getOrDefault(owner, owner));
  }
}
