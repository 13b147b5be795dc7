package dev.varve.inspect;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.elf.DeviceCode;
import dev.varve.elf.Elf;
import dev.varve.elf.MalformedException;
import dev.varve.tar.Entry;
import dev.varve.tar.EntrySink;
import dev.varve.tar.Name;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.input.CloseShieldInputStream;

/** Gathers {@link FileFacts} from a layer's entries on their way to somewhere else. */
public final class FactFinder implements Closeable {
  /** Settings and launch scripts are far smaller. */
  private static final int LONGEST_TEXT = 4 << 20;

  /** The start of a 64-bit program or shared library for x86-64. */
  private static final Pattern HOST_ELF =
      Pattern.compile("\\x7fELF\\x02\\x01.{10}[\\x02\\x03]\\x00\\x3e\\x00", Pattern.DOTALL);

  private final BuildPaths paths;
  private final boolean deviceCode;
  private final FileSpool spool;
  private final Map<Name, Binary> binaries = new HashMap<>();
  private final Map<Name, List<String>> loaderSettings = new HashMap<>();
  private final Map<Name, String> buildPaths = new HashMap<>();

  /** {@code mounts} are the cache folders of the step that made the layer. */
  public FactFinder(List<String> mounts, Path scratch) throws IOException {
    this(mounts, false, scratch);
  }

  FactFinder(List<String> mounts, boolean deviceCode, Path scratch) throws IOException {
    this.paths = new BuildPaths(mounts);
    this.deviceCode = deviceCode;
    this.spool = new FileSpool(scratch);
  }

  public EntrySink passingTo(EntrySink sink) {
    return (entry, body) -> sink.add(entry, examine(entry, body));
  }

  public FileFacts facts() {
    return new FileFacts(binaries, loaderSettings, buildPaths);
  }

  /** Reads as much of a file as matters, and returns its bytes again from the start. */
  private InputStream examine(Entry entry, InputStream body) throws IOException {
    Name name = entry.name();
    if (entry.type() == Entry.Type.HARDLINK) {
      Stream.of(binaries, loaderSettings, buildPaths).forEach(facts -> share(facts, entry));
    }
    if (entry.type() != Entry.Type.FILE) {
      return body;
    }
    byte[] prefix = body.readNBytes(DeviceCode.PREFIX);
    String start = new String(prefix, ISO_8859_1);
    if (deviceCode ? DeviceCode.mayHold(prefix) : HOST_ELF.matcher(start).lookingAt()) {
      SeekableByteChannel file = spool.hold(prefix, body);
      binaries.put(name, deviceCode ? Binary.read(file) : linkage(file));
      return Channels.newInputStream(file.position(0));
    }
    InputStream whole =
        new SequenceInputStream(
            new ByteArrayInputStream(prefix), CloseShieldInputStream.wrap(body));
    boolean settings = LoaderSettings.reads(name);
    boolean holdsPaths = BuildPaths.reads(name, start);
    if (entry.size() > LONGEST_TEXT || !(settings || holdsPaths)) {
      return whole;
    }
    byte[] bytes = whole.readAllBytes();
    String text = new String(bytes, UTF_8);
    List<String> lines = settings ? LoaderSettings.lines(name, text) : List.of();
    if (!lines.isEmpty()) {
      loaderSettings.put(name, lines);
    }
    if (holdsPaths) {
      paths.firstIn(text).ifPresent(path -> buildPaths.put(name, path));
    }
    return new ByteArrayInputStream(bytes);
  }

  private static Binary linkage(SeekableByteChannel file) throws IOException {
    try {
      return Binary.linked(Elf.read(file));
    } catch (MalformedException e) {
      return Binary.linked(Optional.empty());
    }
  }

  private static <T> void share(Map<Name, T> facts, Entry hardlink) {
    facts.compute(hardlink.name(), (link, old) -> facts.get(hardlink.hardlinkTarget()));
  }

  @Override
  public void close() throws IOException {
    spool.close();
  }
}
