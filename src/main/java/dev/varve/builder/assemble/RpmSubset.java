package dev.varve.builder.assemble;

import dev.varve.OutputFiles;
import dev.varve.Varve;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.Sorter;
import dev.varve.format.tar.TarReader;
import dev.varve.inspect.database.InstalledPackage;
import dev.varve.sandbox.Bash;
import dev.varve.sandbox.Sandbox;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Has the image's own rpm take packages out of its database, which only rpm can write. */
final class RpmSubset {
  /** Shared memory and locks, which rpm makes afresh. */
  private static final Pattern TRANSIENT = Pattern.compile("__db\\..*|.*-shm|\\..*lock");

  private RpmSubset() {}

  /** The folder of {@code database}, with the folders above it. */
  static Entries without(Set<InstalledPackage> gone, Name database, WholeImage whole, Path scratch)
      throws IOException {
    Name folder = database.parent();
    Path tar = Files.createTempFile(scratch, "rpm", ".tar");
    List<String> names =
        gone.stream()
            .map(
                one ->
                    one.name() + "-" + one.version().replaceFirst("^\\d+:", "") + "." + one.arch())
            .toList();
    try (Sandbox sandbox = whole.traced().start(List.of())) {
      sandbox.output(Bash.script(Varve.resource(RpmSubset.class, "rpm-forget.sh"), names));
      try (InputStream files = sandbox.copyOut("/" + folder.text())) {
        OutputFiles.write(tar, files::transferTo);
      }
    }
    return sink -> {
      Set<Name> above = new TreeSet<>();
      for (Name at = folder; !at.isRoot(); at = at.parent()) {
        above.add(at);
      }
      for (Name name : above) {
        sink.add(dated(whole.contents().entry(name).orElse(Entry.directory(name, 0755))));
      }
      try (Sorter sorted = new Sorter(scratch);
          InputStream files = Files.newInputStream(tar)) {
        EntrySink keep = (entry, body) -> sorted.add(dated(entry), body);
        TarReader.readPlain(
            files, keep.onlyFiles(name -> !TRANSIENT.matcher(name.fileName()).matches()));
        sorted.into(sink.below(folder));
      }
    };
  }

  private static Entry dated(Entry entry) {
    return entry.withMtime(Varve.EPOCH.getEpochSecond());
  }
}
