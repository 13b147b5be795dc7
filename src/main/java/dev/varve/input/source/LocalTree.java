package dev.varve.input.source;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.DigestMismatchException;
import dev.varve.format.oci.VerifyingInputStream;
import dev.varve.format.tar.Bytes;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.input.git.LocalHistory;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/**
 * A local source. One list feeds both the key and the container, so the two cannot disagree.
 *
 * @param watch sees the files on their way
 */
record LocalTree(
    List<LocalFile> files,
    Optional<LocalHistory> history,
    Name folder,
    UnaryOperator<EntrySink> watch)
    implements SourceTree {
  @Override
  public SortedMap<String, String> identity() {
    SortedMap<String, String> identity = new TreeMap<>();
    if (!folder.isRoot()) {
      identity.put(spell(folder.bytes()), "folder");
    }
    for (LocalFile file : files) {
      Entry entry = file.entry();
      identity.put(
          spell(folder.resolve(entry.name()).bytes()),
          ((entry.mode() & 0077) == 0 ? "private " : "")
              + switch (entry.type()) {
                case DIRECTORY -> "folder";
                case SYMLINK -> "link to " + spell(entry.linkTarget());
                default -> ((entry.mode() & 0100) == 0 ? "file " : "executable ") + file.content();
              });
    }
    history
        .map(LocalHistory::identity)
        .orElse(Map.of())
        .forEach((name, text) -> identity.put(spell(folder.resolve(name).bytes()), text));
    return identity;
  }

  @Override
  public Map<Name, Integer> products() throws IOException {
    Map<Name, Integer> ages = new HashMap<>();
    BuildProducts.among(files).forEach((name, age) -> ages.put(folder.resolve(name), age));
    return ages;
  }

  /** Readable text that differs whenever the bytes do: a backslash cannot pass for an escape. */
  private static String spell(byte[] bytes) {
    String doubled = new String(bytes, ISO_8859_1).replace("\\", "\\\\");
    return Bytes.of(doubled.getBytes(ISO_8859_1)).toString();
  }

  @Override
  public void into(EntrySink sink) throws IOException {
    Map<Name, Integer> privateModes = new HashMap<>();
    files.stream()
        .map(LocalFile::entry)
        .filter(entry -> (entry.mode() & 0077) == 0)
        .forEach(entry -> privateModes.put(folder.resolve(entry.name()), entry.mode()));
    EntrySink watched = watch.apply(sink);
    EntrySink keepingPrivate =
        (entry, body) ->
            watched.add(
                entry.withMode(privateModes.getOrDefault(entry.name(), entry.mode())), body);
    Placement placement = Placement.begin("a local source", folder, keepingPrivate);
    for (LocalFile file : files) {
      Digest content = file.content();
      if (content == null) {
        placement.add(file.entry());
      } else {
        send(file, content, placement);
      }
    }
    if (history.isPresent()) {
      history.get().into(placement);
    }
  }

  private static void send(LocalFile file, Digest content, EntrySink sink) throws IOException {
    try (InputStream in = Files.newInputStream(file.path())) {
      InputStream body = new VerifyingInputStream(in, content, file.path().toString());
      if (Files.size(file.path()) != file.entry().size()) {
        throw changed(file.path());
      }
      sink.add(file.entry(), body);
      body.transferTo(OutputStream.nullOutputStream());
    } catch (NoSuchFileException | DigestMismatchException e) {
      throw changed(file.path());
    }
  }

  static VarveException changed(Path file) {
    return new VarveException(
        file + " changed while the build was running; build again, or ignore the file");
  }
}
