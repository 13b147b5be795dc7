package dev.varve.inspect;

import static java.util.Objects.requireNonNull;

import dev.varve.Background;
import dev.varve.OutputFiles;
import dev.varve.Sizes;
import dev.varve.VarveException;
import dev.varve.format.compress.Codec;
import dev.varve.format.layer.Layers;
import dev.varve.format.layer.Listing;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.TarCursor;
import dev.varve.inspect.database.PackageOwners;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.commons.io.function.IOFunction;

/** Indexes the layers of any image with no store, several at a time and each only once. */
public final class LayerScanner {
  /** Each thread may hold a library of some gigabytes on disk. */
  private static final int AT_ONCE = Math.min(4, Runtime.getRuntime().availableProcessors());

  /** What an entry with a path of 100 bytes takes in its listing, its tree and a report. */
  private static final long HEAP_PER_ENTRY = 600;

  /** How closely to look. Reading binaries means writing each to disk for a moment. */
  public enum Depth {
    /** Checks each blob's digest but not its diff ID, which would take a fifth of the time. */
    NAMES,
    /** With the digest of each file, which no other depth has. */
    CONTENTS,
    BINARIES
  }

  private final Path scratch;
  private final Depth depth;
  private final Map<Digest, LayerIndex> known = new ConcurrentHashMap<>();

  /** The copies of package databases stay in {@code scratch}. */
  public LayerScanner(Path scratch, Depth depth) {
    this.scratch = scratch;
    this.depth = depth;
  }

  /** The results are in the image's order. The largest blob, which ends last, goes first. */
  public static <T> List<T> forEachBlob(Image image, int first, IOFunction<Integer, T> work)
      throws IOException {
    List<Descriptor> layers = image.manifest().layers();
    Comparator<Integer> bySize = Comparator.comparingLong(i -> -layers.get(i).size());
    List<Integer> order = IntStream.range(first, layers.size()).boxed().sorted(bySize).toList();
    Map<Integer, T> results = new ConcurrentSkipListMap<>();
    Background.forEach("blob", AT_ONCE, order, blob -> results.put(blob, work.apply(blob)));
    return List.copyOf(results.values());
  }

  /** The layers of an image from {@code first} up. */
  public List<LayerIndex> scan(Image image, int first) throws IOException {
    List<LayerIndex> layers = forEachBlob(image, first, blob -> read(image, blob));
    long entries = known.values().stream().mapToLong(layer -> layer.listing().items().size()).sum();
    long heap = Runtime.getRuntime().maxMemory();
    if (entries > heap / HEAP_PER_ENTRY) {
      // Java would collect garbage for minutes first. Twice the need is for a diff's second image.

      long gigabytes = ((2 * entries * HEAP_PER_ENTRY) >> 30) + 1;
      throw new VarveException(
          "%,d files are over the limit of %,d for Java's heap of %s; give it more, as with JAVA_OPTS=-Xmx%dg"
              .formatted(entries, heap / HEAP_PER_ENTRY, Sizes.format(heap), gigabytes));
    }
    return layers;
  }

  private LayerIndex read(Image image, int blob) throws IOException {
    Descriptor stored = image.manifest().layers().get(blob);
    Digest checked = depth == Depth.NAMES ? stored.digest() : image.config().diffIds().get(blob);
    if (!known.containsKey(checked)) {
      Map<Name, Path> documents = new HashMap<>();
      try (FactFinder finder = new FactFinder(List.of(), scratch)) {
        UnaryOperator<EntrySink> examining =
            sink -> depth == Depth.BINARIES ? finder.passingTo(sink) : sink;
        Entries entries = sink -> read(image, blob, copying(documents, examining.apply(sink)));
        Listing listing = depth == Depth.CONTENTS ? Listing.of(entries) : Listing.unhashed(entries);
        known.put(checked, new LayerIndex(listing, finder.facts(), documents));
      }
    }
    return requireNonNull(known.get(checked));
  }

  private void read(Image image, int blob, EntrySink sink) throws IOException {
    Descriptor stored = image.manifest().layers().get(blob);
    try (InputStream tar = Codec.decompressLayer(image.blobs().open(stored))) {
      if (depth == Depth.NAMES) {
        new TarCursor(tar, TarCursor.Kind.VERIFIED_LAYER).into(sink);
      } else {
        Layers.read(stored, new ReadAhead(tar), image.config().diffIds().get(blob), sink);
      }
    }
  }

  /** Keeps a copy of each package database on its way to {@code sink}. */
  private EntrySink copying(Map<Name, Path> documents, EntrySink sink) {
    return (entry, body) -> {
      if (entry.type() == Entry.Type.HARDLINK) {
        documents.compute(entry.name(), (link, old) -> documents.get(entry.hardlinkTarget()));
      }
      if (entry.type() != Entry.Type.FILE || !PackageOwners.reads(entry.name())) {
        sink.add(entry, body);
        return;
      }
      Path copy = Files.createTempFile(scratch, "document", "");
      OutputFiles.write(copy, body::transferTo);
      documents.put(entry.name(), copy);
      try (InputStream again = Files.newInputStream(copy)) {
        sink.add(entry, again);
      }
    };
  }
}
