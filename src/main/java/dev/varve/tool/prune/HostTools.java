package dev.varve.tool.prune;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.VarveException;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Copies of this machine's shell and {@code rm}, with their libraries: an image of a few megabytes
 * that takes no registry, and no room on a disk that is nearly full.
 */
final class HostTools implements Entries {
  private static final List<String> PROGRAMS = List.of("sh", "rm", "stat");

  /** A path in the output of ldd, which an address in brackets follows. */
  private static final Pattern LIBRARY = Pattern.compile("(/\\S+) \\(0x");

  @Override
  public void into(EntrySink sink) throws IOException {
    SortedMap<Name, Path> files = new TreeMap<>();
    for (String program : PROGRAMS) {
      Path file = find(program);
      files.put(Name.of("bin/" + program), file);
      libraries(file).forEach(library -> files.put(Name.of(library), Path.of(library)));
    }
    Name previous = Name.ROOT;
    for (Map.Entry<Name, Path> file : files.entrySet()) {
      addFolder(file.getKey().parent(), previous, sink);
      sink.addFile(file.getKey(), 0755, file.getValue());
      previous = file.getKey();
    }
  }

  private static void addFolder(Name folder, Name previous, EntrySink sink) throws IOException {
    if (!previous.startsWith(folder)) {
      addFolder(folder.parent(), previous, sink);
      sink.add(Entry.directory(folder, 0755));
    }
  }

  private static Path find(String program) {
    return Stream.of("/bin", "/usr/bin")
        .map(folder -> Path.of(folder, program))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(() -> new VarveException("this machine has no " + program + " in /usr/bin"));
  }

  /** Nothing for a static program, of which ldd only complains. */
  private static List<String> libraries(Path program) throws IOException {
    Process ldd = new ProcessBuilder("ldd", program.toString()).redirectErrorStream(true).start();
    try (InputStream output = ldd.getInputStream()) {
      return LIBRARY
          .matcher(new String(output.readAllBytes(), UTF_8))
          .results()
          .map(library -> library.group(1))
          .toList();
    }
  }
}
