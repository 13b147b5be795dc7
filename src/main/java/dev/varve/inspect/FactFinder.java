package dev.varve.inspect;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.gpu.elf.DeviceCode;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.inspect.database.RpmDatabase;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.input.CloseShieldInputStream;

/** Gathers {@link FileFacts} from a layer's entries on their way to somewhere else. */
public final class FactFinder implements Closeable {
  /** Settings and launch scripts are far smaller. */
  private static final int LONGEST_TEXT = 4 << 20;

  private static final int LONGEST_LIST = 64 << 20;

  /** As much as the kernel reads of a program to tell how to start it. */
  private static final int HEADER = 256;

  private static final Pattern X86_ELF =
      Pattern.compile("\\x7fELF.{12}[\\x02\\x03]\\x00[\\x03\\x3e]\\x00", Pattern.DOTALL);

  private final BuildPaths paths;
  private final Path scratch;
  private final FileSpool spool;
  private final FileFacts facts =
      new FileFacts(new HashMap<>(), new HashMap<>(), new HashMap<>(), new HashMap<>());

  /** {@code mounts} are the cache folders of the step that made the layer. */
  public FactFinder(List<String> mounts, Path scratch) throws IOException {
    this.paths = new BuildPaths(mounts);
    this.scratch = scratch;
    this.spool = new FileSpool(scratch);
  }

  public EntrySink passingTo(EntrySink sink) {
    return (entry, body) -> examine(entry, body, sink);
  }

  public FileFacts facts() {
    return facts;
  }

  private void examine(Entry entry, InputStream body, EntrySink sink) throws IOException {
    if (entry.type() == Entry.Type.HARDLINK) {
      Stream.of(facts.binaries(), facts.excerpts(), facts.buildPaths(), facts.headers())
          .forEach(kind -> share(kind, entry));
    }
    if (entry.type() != Entry.Type.FILE) {
      sink.add(entry, body);
      return;
    }
    Name name = entry.name();
    byte[] prefix = body.readNBytes(HEADER);
    String start = new String(prefix, ISO_8859_1);
    if ((entry.mode() & 0111) != 0) {
      header(start).ifPresent(header -> facts.headers().put(name, header));
    }
    // A kernel file's name tells its GPU, and there are gigabytes of them.
    boolean binary =
        DeviceCode.mayHold(prefix)
            && (X86_ELF.matcher(start).lookingAt() || !KernelFiles.isKernelFile(name));
    InputStream whole =
        new SequenceInputStream(
            new ByteArrayInputStream(prefix), CloseShieldInputStream.wrap(body));
    if (binary || Wheels.is(name) || RpmDatabase.is(name)) {
      examineWhole(name, spool.holdWhile(whole, bytes -> sink.add(entry, bytes)));
    } else {
      sink.add(entry, examineText(entry, start, whole));
    }
  }

  private static Optional<String> header(String start) {
    if (start.startsWith("#!")) {
      return Optional.of(new String(start.split("\n", 2)[0].getBytes(ISO_8859_1), UTF_8));
    }
    return Optional.of(X86_ELF.matcher(start).lookingAt() ? FileFacts.NATIVE : FileFacts.FOREIGN)
        .filter(any -> start.startsWith("\177ELF"));
  }

  private void examineWhole(Name name, FileChannel file) throws IOException {
    if (RpmDatabase.is(name)) {
      facts.excerpts().put(name, rpmPaths(name, file));
      return;
    }
    Binary binary =
        Wheels.is(name) ? Binary.unlinked(Wheels.deviceCode(file, scratch)) : Binary.read(file);
    if (!binary.tellsNothing()) {
      facts.binaries().put(name, binary);
    }
  }

  private static List<String> rpmPaths(Name name, FileChannel file) {
    try {
      return RpmDatabase.read(name, file).values().stream().flatMap(List::stream).toList();
    } catch (IOException unreadable) {
      return List.of(); // Its files then count as the step's own, which is the stricter view.
    }
  }

  private InputStream examineText(Entry entry, String start, InputStream whole) throws IOException {
    Name name = entry.name();
    Optional<Function<String, List<String>>> excerpt = Excerpts.reader(name);
    boolean holdsPaths = BuildPaths.reads(name, start);
    if ((excerpt.isEmpty() && !holdsPaths)
        || entry.size() > (Excerpts.listsPaths(name) ? LONGEST_LIST : LONGEST_TEXT)) {
      return whole;
    }
    byte[] bytes = whole.readAllBytes();
    String text = new String(bytes, UTF_8);
    excerpt
        .map(reader -> reader.apply(text))
        .filter(lines -> !lines.isEmpty())
        .ifPresent(lines -> facts.excerpts().put(name, lines));
    if (holdsPaths) {
      paths.firstIn(text).ifPresent(path -> facts.buildPaths().put(name, path));
    }
    return new ByteArrayInputStream(bytes);
  }

  private static <T> void share(Map<Name, T> facts, Entry hardlink) {
    facts.compute(hardlink.name(), (link, old) -> facts.get(hardlink.hardlinkTarget()));
  }

  @Override
  public void close() throws IOException {
    spool.close();
  }
}
