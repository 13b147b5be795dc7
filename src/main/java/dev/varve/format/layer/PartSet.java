package dev.varve.format.layer;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.io.Closer;
import dev.varve.format.compress.Compressor;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarHeaders;
import dev.varve.format.tar.TarWriter;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.apache.commons.io.output.TeeOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * The parts of one layer while they are written, and the digest that they would have as one tar.
 *
 * <p>Most layers have a single part, whose diff ID is that digest. So a second hash of the bytes
 * begins only with a second part, from a copy of the first one's state. The compressor's threads do
 * that too.
 */
final class PartSet implements Closeable {
  /** The parts of one slice and group follow each other as the size cap cuts them. */
  private record Series(String slice, String group) {}

  private static final Series FIRST = new Series(Part.COMMON, Grouping.REST);

  private final PartSink sink;
  private final Compressor compressor;
  private final long limit;
  private final byte[] buffer = new byte[TarWriter.BUFFER_SIZE];

  // The common slice has the empty name, and so comes first.
  private final SortedMap<Series, List<PartWriter>> series =
      new TreeMap<>(
          Comparator.comparing(Series::slice).thenComparing(Series::group, Grouping.ORDER));
  private final Map<PartWriter, List<Entry>> headers = new HashMap<>();
  private MessageDigest content = Digest.hasher();
  private @Nullable OutputStream unsplit;
  private boolean hashesContent = true;
  private @Nullable BiConsumer<Part, List<Entry>> listener;

  PartSet(Packing packing, PartSink sink) {
    this.sink = sink;
    this.compressor = new Compressor(packing.codec());
    // Leaves room for the hard links and opaque markers that join a part after it is full.
    this.limit = packing.maxSize() - packing.maxSize() / 64;
  }

  void reportEntries(BiConsumer<Part, List<Entry>> to) {
    listener = to;
  }

  /** After this, {@link #finish} cannot be called. */
  void skipContent() {
    hashesContent = false;
  }

  /** The newest part of a slice and group if it has room for the entry, and otherwise a new one. */
  PartWriter withRoom(String slice, String group, Entry entry, List<Entry> folders)
      throws IOException {
    Series wanted = new Series(slice, group);
    List<PartWriter> parts = series.get(wanted);
    if (parts == null) {
      return begin(wanted);
    }
    PartWriter newest = parts.get(parts.size() - 1);
    if (newest.accepts(entry, folders, limit)) {
      return newest;
    }
    PartWriter next = begin(wanted);
    newest.park();
    return next;
  }

  /** The first common part of a group. */
  PartWriter lowest(String group) throws IOException {
    Series wanted = new Series(Part.COMMON, group);
    List<PartWriter> parts = series.get(wanted);
    return parts == null ? begin(wanted) : parts.get(0);
  }

  private PartWriter begin(Series wanted) throws IOException {
    if (hashesContent && unsplit == null && !(series.isEmpty() && wanted.equals(FIRST))) {
      content = series.isEmpty() ? content : lowest(Grouping.REST).snapshot();
      unsplit = compressor.openPlain(OutputStream.nullOutputStream(), content);
    }
    List<Entry> entries = new ArrayList<>();
    PartWriter part =
        new PartWriter(
            wanted.slice,
            wanted.group,
            sink,
            compressor,
            listener == null ? entry -> {} : entries::add);
    headers.put(part, entries);
    series.computeIfAbsent(wanted, unused -> new ArrayList<>()).add(part);
    return part;
  }

  /** Writes an entry of the layer, after those of its {@code folders} that the part lacks. */
  void write(PartWriter part, Entry entry, InputStream body, List<Entry> folders)
      throws IOException {
    part.prepareFor(entry, folders);
    TarWriter.write(
        entry, body, unsplit == null ? part : new TeeOutputStream(part, unsplit), buffer);
  }

  /** Hides a lower file from images that lack the slice of its replacement. It is not content. */
  void hide(Name name, List<Entry> folders) throws IOException {
    Entry whiteout = Entry.whiteout(name);
    PartWriter part = withRoom(Part.COMMON, Grouping.REST, whiteout, folders);
    part.prepareFor(whiteout, folders);
    TarHeaders.write(whiteout, part);
  }

  List<Part> commit() throws IOException {
    for (PartWriter writer : writers()) {
      writer.end();
    }
    if (unsplit != null) {
      unsplit.close();
    }
    compressor.await();
    List<Part> parts = new ArrayList<>();
    for (PartWriter writer : writers()) {
      Part part = writer.commit();
      parts.add(part);
      if (listener != null) {
        listener.accept(part, requireNonNull(headers.get(writer)));
      }
    }
    return parts;
  }

  PackedLayer finish(Listing listing) throws IOException {
    checkState(hashesContent, "the layer's content was not hashed");
    List<Part> parts = commit();
    if (unsplit == null && !parts.isEmpty()) {
      return new PackedLayer(parts.get(0).diffId(), parts, listing);
    }
    content.update(new byte[TarHeaders.TRAILER]);
    return new PackedLayer(Digest.finish(content), parts, listing);
  }

  private List<PartWriter> writers() {
    return series.values().stream().flatMap(List::stream).toList();
  }

  @Override
  public void close() throws IOException {
    compressor.close();
    try (Closer closer = Closer.create()) {
      writers().forEach(closer::register);
    }
  }
}
