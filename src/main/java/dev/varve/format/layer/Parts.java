package dev.varve.format.layer;

import com.google.common.io.Closer;
import dev.varve.format.compress.Codec;
import dev.varve.format.oci.BlobSink;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarCursor;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/** Reads a layer back from the parts that a {@link LayerWriter} made of it. */
public final class Parts {
  private record Head(Entry entry, TarCursor cursor) {}

  /** Of the entries with one name, the real one comes ahead of a whiteout that stands in for it. */
  private static final Comparator<Head> ORDER =
      Comparator.comparing(Head::entry, Entry.ORDER)
          .thenComparing(head -> head.entry.type().isMarker());

  private Parts() {}

  /** Gives the entries of the unsplit layer, in order. Each part is sorted, so this is a merge. */
  public static void read(List<Part> parts, BlobSource blobs, EntrySink sink) throws IOException {
    try (Closer closer = Closer.create()) {
      Queue<Head> heads = new PriorityQueue<>(ORDER);
      for (Part part : parts) {
        InputStream tar = closer.register(Codec.decompress(blobs.open(part.blob())));
        advance(new TarCursor(tar, TarCursor.Kind.LAYER), heads);
      }
      Entry last = null;
      for (Head head = heads.poll(); head != null; head = heads.poll()) {
        if (last == null || Entry.ORDER.compare(last, head.entry) != 0) {
          sink.add(head.entry, head.cursor.body());
          last = head.entry;
        }
        advance(head.cursor, heads);
      }
    }
  }

  private static void advance(TarCursor cursor, Queue<Head> heads) throws IOException {
    Entry next = cursor.next();
    if (next != null) {
      heads.add(new Head(next, cursor));
    }
  }

  /**
   * Packs a layer anew, with only the names that {@code keep} accepts, the folders above them, and
   * all markers. A kept hard link whose target is dropped becomes the file. With everything kept,
   * the result is what the writer would have made in the first place.
   */
  public static PackedLayer repack(
      List<Part> parts, Listing listing, BlobSource from, Predicate<Name> keep, LayerWriter writer)
      throws IOException {
    try (Filter filter = new Filter(listing, keep, writer.keepingTimes())) {
      read(parts, from, filter);
      return writer.finish();
    }
  }

  /** Packs a layer anew, without some of its whiteouts. */
  public static PackedLayer without(
      Set<Name> whiteouts, List<Part> parts, BlobSource from, LayerWriter writer)
      throws IOException {
    read(
        parts,
        from,
        (entry, body) -> {
          if (entry.type() != Entry.Type.WHITEOUT || !whiteouts.contains(entry.name())) {
            writer.add(entry, body);
          }
        });
    return writer.finish();
  }

  /** Makes one part of neighbouring parts of a layer, whatever their size and slices. */
  public static Part merge(List<Part> parts, BlobSource from, Codec codec, BlobSink to)
      throws IOException {
    try (LayerWriter writer =
        new LayerWriter(new Packing(codec, Long.MAX_VALUE), Slicing.NONE, to).keepingTimes()) {
      read(parts, from, writer);
      return writer.finish().parts().get(0);
    }
  }

  /** The slicing for a writer that is given to {@link #repack}. */
  public static Slicing slicing(
      Listing listing,
      Predicate<Name> keep,
      Function<Name, Optional<String>> sliceRule,
      Function<Name, Optional<String>> owners) {
    Map<Name, String> groups = new HashMap<>();
    for (Entry link : listing.hardlinks()) {
      groups.put(link.name(), link.link().latin1());
      groups.put(link.hardlinkTarget(), link.link().latin1());
    }
    List<Slicing.Item> kept = new ArrayList<>();
    Map<String, Long> linkedSizes = new HashMap<>();
    for (EncodedItem item : listing.encoded()) {
      Name name = item.name();
      String group = groups.getOrDefault(name, "");
      long own = item.type() == Entry.Type.FILE ? item.size() : 0;
      // A link's target comes before it.
      long size = group.isEmpty() ? own : linkedSizes.computeIfAbsent(group, first -> own);
      if (keep.test(name) && !item.type().isMarker() && item.type() != Entry.Type.DIRECTORY) {
        kept.add(new Slicing.Item(name, group, item.replaces(), size));
      }
    }
    return Slicing.of(kept, sliceRule, owners);
  }
}
