package dev.varve.format.layer;

import dev.varve.BulkOutputStream;
import dev.varve.format.compress.Compressor;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarHeaders;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.security.MessageDigest;
import java.util.List;
import java.util.function.Consumer;

/**
 * The tar of one part, on its way into a blob.
 *
 * <p>A part that is full is parked rather than ended, since a hard link to one of its files may yet
 * come. It then holds no compression buffer, and keeps such late headers in memory.
 */
final class PartWriter extends BulkOutputStream {
  private final String slice;
  private final String group;
  private final PartSink.Draft draft;
  private final MessageDigest hasher = Digest.hasher();
  private final Compressor.Output compressed;
  private final ByteArrayOutputStream late = new ByteArrayOutputStream();
  private final Consumer<Entry> headers;
  private boolean parked;
  private long size;
  private long parkedAt;
  private Name last = Name.ROOT;
  private boolean onlyFolders = true;

  /** {@code headers} hears of every entry of the tar. */
  PartWriter(
      String slice, String group, PartSink sink, Compressor compressor, Consumer<Entry> headers)
      throws IOException {
    this.headers = headers;
    this.slice = slice;
    this.group = group;
    this.draft = sink.begin(group);
    this.compressed =
        sink.compresses()
            ? compressor.open(draft.bytes(), hasher)
            : compressor.openPlain(draft.bytes(), hasher);
  }

  String slice() {
    return slice;
  }

  /** Whether the archive stays within {@code limit} with this entry and the folders it needs. */
  boolean accepts(Entry entry, List<Entry> folders, long limit) {
    long footprint = TarHeaders.footprint(entry);
    if (footprint > limit && entry.size() > 0 && onlyFolders) {
      // It fits in no part, and moving on would spend one of an image's 127 layers on folders.
      return true;
    }
    long parents = missing(folders).stream().mapToLong(TarHeaders::footprint).sum();
    return size + parents + footprint + TarHeaders.TRAILER <= limit;
  }

  /** Writes those of an entry's folders that this part lacks. The entry itself must come next. */
  void prepareFor(Entry entry, List<Entry> folders) throws IOException {
    for (Entry folder : missing(folders)) {
      TarHeaders.write(folder, this);
      headers.accept(folder);
    }
    headers.accept(entry);
    last = entry.name();
    onlyFolders &= entry.type() == Entry.Type.DIRECTORY;
  }

  /** Names only rise, so the folders that are here already are those above the last name. */
  private List<Entry> missing(List<Entry> folders) {
    int present = folders.size();
    while (present > 0 && !last.startsWith(folders.get(present - 1).name())) {
      present--;
    }
    return folders.subList(present, folders.size());
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    (parked ? late : compressed).write(bytes, offset, length);
    size += length;
  }

  /** A hasher that has seen what this part, which is not parked, holds so far. */
  MessageDigest snapshot() throws IOException {
    return compressed.snapshot();
  }

  void park() throws IOException {
    compressed.endBlock();
    parked = true;
    parkedAt = size;
  }

  /** Ends the archive. Once the compressor has caught up, the part can be committed. */
  void end() throws IOException {
    parked = false;
    late.writeTo(compressed);
    write(new byte[TarHeaders.TRAILER]);
    compressed.close();
  }

  Part commit() throws IOException {
    Digest diffId = Digest.finish(hasher);
    return new Part(
        slice, group, draft.commit().apply(new PartSink.Tar(diffId, size, parkedAt)), diffId, size);
  }

  @Override
  public void close() throws IOException {
    draft.bytes().close();
  }
}
