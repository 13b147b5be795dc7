package dev.varve.format.layer;

import static java.util.Objects.requireNonNull;

import com.google.common.io.Closer;
import dev.varve.format.compress.Compressor;
import dev.varve.format.oci.BlobSink;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarHeaders;
import dev.varve.format.tar.TarWriter;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The parts of one layer while they are written, and the digest that they would have as one tar.
 *
 * <p>Most layers have a single part, whose diff ID is that digest. So a second hash of the bytes
 * begins only with a second part, from a copy of the first one's state.
 */
final class PartSet implements Closeable {
  private final Packing packing;
  private final BlobSink blobs;
  private final Compressor compressor;
  private final long limit;
  private final byte[] buffer = new byte[TarWriter.BUFFER_SIZE];

  // The common slice has the empty name, and so comes first.
  private final SortedMap<String, List<PartWriter>> slices = new TreeMap<>();
  private final Map<PartWriter, List<Entry>> headers = new HashMap<>();
  private @Nullable MessageDigest unsplit;
  private @Nullable BiConsumer<Part, List<Entry>> listener;

  PartSet(Packing packing, BlobSink blobs) {
    this.packing = packing;
    this.blobs = blobs;
    this.compressor = new Compressor(packing.codec());
    // Leaves room for the hard links and opaque markers that join a part after it is full.
    this.limit = packing.maxSize() - packing.maxSize() / 64;
  }

  void reportEntries(BiConsumer<Part, List<Entry>> to) {
    listener = to;
  }

  /** The newest part of a slice if it has room for the entry, and otherwise a new one. */
  PartWriter withRoom(String slice, Entry entry, List<Entry> folders) throws IOException {
    List<PartWriter> parts = slices.get(slice);
    if (parts == null) {
      return begin(slice);
    }
    PartWriter newest = parts.get(parts.size() - 1);
    if (newest.accepts(entry, folders, limit)) {
      return newest;
    }
    PartWriter next = begin(slice);
    newest.park();
    return next;
  }

  /** The part that an image stacks first. */
  PartWriter lowest() throws IOException {
    List<PartWriter> common = slices.get(Part.COMMON);
    return common == null ? begin(Part.COMMON) : common.get(0);
  }

  private PartWriter begin(String slice) throws IOException {
    if (unsplit == null && !(slices.isEmpty() && slice.equals(Part.COMMON))) {
      unsplit = slices.isEmpty() ? Digest.hasher() : lowest().snapshot();
    }
    List<Entry> entries = new ArrayList<>();
    PartWriter part =
        new PartWriter(
            slice, blobs.begin(), compressor, listener == null ? entry -> {} : entries::add);
    headers.put(part, entries);
    slices.computeIfAbsent(slice, unused -> new ArrayList<>()).add(part);
    return part;
  }

  /** Writes an entry of the layer, after those of its {@code folders} that the part lacks. */
  void write(PartWriter part, Entry entry, InputStream body, List<Entry> folders)
      throws IOException {
    part.prepareFor(entry, folders);
    TarWriter.write(
        entry, body, unsplit == null ? part : new DigestOutputStream(part, unsplit), buffer);
  }

  /** Hides a lower file from images that lack the slice of its replacement. It is not content. */
  void hide(Name name, List<Entry> folders) throws IOException {
    Entry whiteout = Entry.whiteout(name);
    PartWriter part = withRoom(Part.COMMON, whiteout, folders);
    part.prepareFor(whiteout, folders);
    TarHeaders.write(whiteout, part);
  }

  PackedLayer finish(Listing listing) throws IOException {
    for (PartWriter writer : writers()) {
      writer.end();
    }
    compressor.await();
    List<Part> parts = new ArrayList<>();
    for (PartWriter writer : writers()) {
      Part part = writer.commit(packing.codec());
      parts.add(part);
      if (listener != null) {
        listener.accept(part, requireNonNull(headers.get(writer)));
      }
    }
    if (unsplit == null && !parts.isEmpty()) {
      return new PackedLayer(parts.get(0).diffId(), parts, listing);
    }
    MessageDigest content = unsplit == null ? Digest.hasher() : unsplit;
    content.update(new byte[TarHeaders.TRAILER]);
    return new PackedLayer(Digest.finish(content), parts, listing);
  }

  private List<PartWriter> writers() {
    return slices.values().stream().flatMap(List::stream).toList();
  }

  @Override
  public void close() throws IOException {
    compressor.close();
    try (Closer closer = Closer.create()) {
      writers().forEach(closer::register);
    }
  }
}
