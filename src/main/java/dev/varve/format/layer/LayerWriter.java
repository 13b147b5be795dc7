package dev.varve.format.layer;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.varve.Varve;
import dev.varve.VarveException;
import dev.varve.format.oci.BlobSink;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.Whiteouts;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns entries, which must come in the order of their names, into a layer's blobs in one pass.
 *
 * <p>Equal entries give equal bytes: times are fixed, and what the host or the engine attached to a
 * file is dropped. Every part repeats the folders above its entries as they were given, since an
 * engine would otherwise make them with a mode and an owner of its own. No folder is made up, since
 * it could replace a lower layer's symbolic link.
 */
public final class LayerWriter implements EntrySink, Closeable {
  private static final List<String> HOST_XATTRS =
      List.of("security.selinux", "trusted.overlay.", "user.overlay.", "user.fuseoverlayfs.");

  private final Slicing slicing;
  private final PartSet parts;
  private final MessageDigest fileHasher = Digest.hasher();
  private final List<EncodedItem> items = new ArrayList<>();
  private final List<PartWriter> partOfItem = new ArrayList<>();

  // The folders above the last name, outermost first: those written, then those held back.
  private final List<Entry> folders = new ArrayList<>();
  private final List<Entry> heldBack = new ArrayList<>();
  private boolean keepsTimes;
  private boolean hashesFiles = true;
  private @Nullable Entry last;
  private @Nullable Name lastLeaf;

  public LayerWriter(Packing packing, Slicing slicing, BlobSink blobs) {
    this(packing, slicing, PartSink.of(blobs, packing.codec()));
  }

  public LayerWriter(Packing packing, Slicing slicing, PartSink sink) {
    this.slicing = slicing;
    this.parts = new PartSet(packing, sink);
  }

  /** Leaves entries the times that they come with, which must then be the same on every machine. */
  public LayerWriter keepingTimes() {
    keepsTimes = true;
    return this;
  }

  /**
   * Spares the hashing for a caller that ends with {@link #finishParts}. Call it before the first
   * entry.
   */
  public LayerWriter partsOnly() {
    hashesFiles = false;
    parts.skipContent();
    return this;
  }

  /** Has {@link #finish} tell the entries of each part's tar. Call it before the first entry. */
  public void reportEntries(BiConsumer<Part, List<Entry>> listener) {
    parts.reportEntries(listener);
  }

  @Override
  public void add(Entry entry, InputStream body) throws IOException {
    if (!advanceTo(entry)) {
      return;
    }
    for (Entry folder : heldBack) {
      write(folder, InputStream.nullInputStream());
    }
    heldBack.clear();
    write(entry, body);
  }

  /** Takes a folder that is written only if something inside it follows. */
  public void addIfNeeded(Entry directory) {
    if (directory.type() != Entry.Type.DIRECTORY) {
      throw new IllegalArgumentException(directory.name() + " is not a folder");
    }
    if (advanceTo(directory)) {
      heldBack.add(directory);
    }
  }

  /** Commits the parts. A layer with no entries has none. */
  public PackedLayer finish() throws IOException {
    return parts.finish(new Listing(items));
  }

  /** As {@link #finish}, without the layer's digest and listing. */
  public List<Part> finishParts() throws IOException {
    return parts.commit();
  }

  /** Discards whatever was not committed. */
  @Override
  public void close() throws IOException {
    parts.close();
  }

  /** Checks that an entry may come next, and says whether it has anything to add. */
  private boolean advanceTo(Entry entry) {
    Name name = entry.name();
    if (last != null && Entry.ORDER.compare(last, entry) >= 0) {
      throw new IllegalArgumentException(
          "entries must be sorted, but " + name + " follows " + last.name());
    }
    last = entry;
    if (lastLeaf != null && name.startsWith(lastLeaf)) {
      if (entry.type().isMarker()) {
        // Replacing or removing the folder has removed its contents already.
        return false;
      }
      throw new VarveException(
          "a layer cannot hold " + name + ", since " + lastLeaf + " is no folder");
    }
    if (Whiteouts.isReserved(name)) {
      throw new VarveException(
          "a layer cannot hold %s, since engines take a name that begins with .wh. for a deletion; rename or remove it"
              .formatted(name));
    }
    if (entry.type() != Entry.Type.DIRECTORY && entry.type() != Entry.Type.OPAQUE) {
      lastLeaf = name;
    }
    leaveFolders(heldBack, name);
    leaveFolders(folders, name);
    return !name.isRoot() || entry.type() == Entry.Type.OPAQUE;
  }

  private static void leaveFolders(List<Entry> stack, Name name) {
    while (!stack.isEmpty() && !name.startsWith(stack.get(stack.size() - 1).name())) {
      stack.remove(stack.size() - 1);
    }
  }

  private void write(Entry given, InputStream body) throws IOException {
    Entry entry = normalise(given);
    PartWriter part = partFor(entry);
    boolean replaces = slicing.replaced().contains(entry.name());
    if (replaces && !part.slice().equals(Part.COMMON)) {
      parts.hide(entry.name(), folders);
    }
    boolean hashed = hashesFiles && entry.type() == Entry.Type.FILE;
    parts.write(part, entry, hashed ? new DigestInputStream(body, fileHasher) : body, folders);
    Digest content = hashed ? Digest.finish(fileHasher) : null;
    items.add(EncodedItem.of(new Listing.Item(entry, content), replaces));
    partOfItem.add(part);
    if (entry.type() == Entry.Type.DIRECTORY) {
      folders.add(entry);
    }
  }

  private Entry normalise(Entry entry) {
    return switch (entry.type()) {
      case WHITEOUT -> Entry.whiteout(entry.name());
      case OPAQUE -> Entry.opaque(entry.name());
      case HARDLINK -> {
        Entry target = items.get(indexOfTarget(entry)).decode().entry();
        yield target.type() == Entry.Type.HARDLINK
            ? target.withName(entry.name())
            : target.linkedAs(entry.name());
      }
      default ->
          entry
              .withMtime(keepsTimes ? entry.mtime() : Varve.EPOCH.getEpochSecond())
              .withXattrs(
                  Maps.filterKeys(
                      entry.xattrs(), name -> HOST_XATTRS.stream().noneMatch(name::startsWith)));
    };
  }

  private PartWriter partFor(Entry entry) throws IOException {
    return switch (entry.type()) {
      // An overlay file system cannot link across layers.
      case HARDLINK -> partOfItem.get(indexOfTarget(entry));
      // In any higher part, it would hide hard links that went into a lower one.
      case OPAQUE ->
          parts.lowest(slicing.grouping().groups().isEmpty() ? Grouping.REST : Grouping.OPAQUE);
      case DIRECTORY, WHITEOUT -> parts.withRoom(Part.COMMON, Grouping.REST, entry, folders);
      default ->
          parts.withRoom(
              slicing.slices().getOrDefault(entry.name(), Part.COMMON),
              slicing.grouping().of(entry.name()),
              entry,
              folders);
    };
  }

  private int indexOfTarget(Entry link) {
    Name target = link.hardlinkTarget();
    int index = Collections.binarySearch(Lists.transform(items, EncodedItem::name), target);
    if (index < 0
        || items.get(index).type() == Entry.Type.DIRECTORY
        || items.get(index).type().isMarker()) {
      throw new VarveException(
          link.name() + " is a hard link to " + target + ", which is no earlier file of its layer");
    }
    return index;
  }
}
