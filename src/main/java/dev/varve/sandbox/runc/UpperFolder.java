package dev.varve.sandbox.runc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarWriter;
import dev.varve.sandbox.Change;
import dev.varve.sandbox.Diff;
import dev.varve.sandbox.FileScan;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import org.apache.commons.io.input.ProxyInputStream;

/**
 * A step's files, on their way to becoming the next step's lower folder. Each layer's tree is laid
 * out anew from its entries, as unpacking would, and its files are linked in from the upper folder.
 * So it holds nothing that its blob lacks.
 */
final class UpperFolder implements Diff {
  private static final Name UPPER = Name.of("upper");

  private static final long FREED_AT_ONCE = 32 << 20;

  /** Freeing takes a process. */
  private static final long WORTH_FREEING = 1 << 20;

  private final Overlay overlay;
  private final Diff diff;
  private final FileScan.Lister lister;

  private Map<Name, FileScan.Stat> captured = Map.of();
  private Map<Digest, List<Entry>> layers = Map.of();
  private boolean expendable;

  /** {@code lister} scans the upper folder. */
  UpperFolder(Overlay overlay, Diff diff, FileScan.Lister lister) {
    this.overlay = overlay;
    this.diff = diff;
    this.lister = lister;
  }

  @Override
  public Map<Name, Change> changes() {
    return diff.changes();
  }

  @Override
  public void copyOut(NavigableSet<Name> names, EntrySink sink) throws IOException {
    if (!expendable && captured.isEmpty()) {
      captured = FileScan.all(lister);
    }
    diff.copyOut(
        names, (entry, body) -> sink.add(entry, expendable ? new Freeing(entry, body) : body));
  }

  @Override
  public Map<Name, Long> times() {
    return diff.times();
  }

  @Override
  public void mayDestroyFiles() {
    expendable = true;
    diff.mayDestroyFiles();
  }

  @Override
  public boolean canBeKept() {
    return !expendable;
  }

  @Override
  public void keepAs(Map<Digest, List<Entry>> made) {
    layers = made;
  }

  Set<Digest> diffIds() {
    return layers.keySet();
  }

  /**
   * Makes some of the layers, unless a later command changed one of their files, and returns their
   * folders. It spoils the overlay.
   */
  List<String> adopt(Set<Digest> wanted) throws IOException {
    layers = Map.copyOf(Maps.filterKeys(layers, wanted::contains));

    Map<Name, FileScan.Stat> now = FileScan.all(lister);
    boolean unchanged =
        layers.values().stream()
            .flatMap(List::stream)
            .filter(entry -> entry.type() == Entry.Type.FILE)
            .map(Entry::name)
            .allMatch(name -> now.containsKey(name) && now.get(name).equals(captured.get(name)));
    if (!unchanged) {
      return List.of();
    }
    for (Map.Entry<Long, StringBuilder> dated : filesByTime().entrySet()) {
      byte[] list = dated.getValue().toString().getBytes(ISO_8859_1);
      overlay
          .inside()
          .call(List.of("date_files", dated.getKey().toString()), out -> out.write(list));
    }
    overlay.inside().call(List.of("adopt"), this::writeLinks);
    return overlay.inside().call("publish_adopted").lines().toList();
  }

  private Map<Long, StringBuilder> filesByTime() {
    Map<Long, StringBuilder> lists = new HashMap<>();
    for (Entry entry : Iterables.concat(layers.values())) {
      if (entry.type() == Entry.Type.FILE) {
        lists
            .computeIfAbsent(entry.mtime(), time -> new StringBuilder())
            .append(UPPER.resolve(entry.name()).latin1())
            .append('\0');
      }
    }
    return lists;
  }

  private void writeLinks(OutputStream out) throws IOException {
    TarWriter tar = new TarWriter(out);
    for (Map.Entry<Digest, List<Entry>> layer : layers.entrySet()) {
      Name folder = Name.of(UnpackedLayers.folder(layer.getKey()));
      EntrySink linking =
          (entry, body) -> {
            if (entry.type() == Entry.Type.FILE) {
              tar.add(Entry.hardlink(folder.resolve(entry.name()), UPPER.resolve(entry.name())));
            } else {
              tar.below(folder).add(entry);
            }
          };
      OverlayWriter.write(Entries.of(layer.getValue()), overlay.workspace().privilege(), linking);
    }
    tar.close();
  }

  /** A file's bytes, whose place on the disk is given back as they are read. */
  private final class Freeing extends ProxyInputStream {
    private final Entry file;
    private long read;
    private long freed;

    Freeing(Entry file, InputStream body) {
      super(body);
      this.file = file;
    }

    @Override
    protected void afterRead(int count) throws IOException {
      read += Math.max(count, 0);
      if (read - freed >= (read == file.size() ? WORTH_FREEING : FREED_AT_ONCE)) {
        overlay.ask("free_bytes", Long.toString(read), file.name().bytes());
        freed = read;
      }
    }
  }
}
