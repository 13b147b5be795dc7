package dev.varve.inspect;

import dev.varve.Sizes;
import dev.varve.VarveException;
import java.util.List;
import java.util.Locale;

/** Refuses more files than the heap can index. Java would collect garbage for minutes first. */
public final class EntryLimit {
  /** What an entry with a path of 100 bytes takes in its listing, its tree and a report. */
  private static final long HEAP_PER_ENTRY = 600;

  private long entries;

  /** Counts the entries of some layers on top of those so far, and returns the layers. */
  public List<LayerScanner.Scan> admit(List<LayerScanner.Scan> scans) {
    entries += scans.stream().mapToLong(scan -> scan.listing().items().size()).sum();
    long heap = Runtime.getRuntime().maxMemory();
    if (entries > heap / HEAP_PER_ENTRY) {
      throw new VarveException(
          String.format(
              Locale.ROOT,
              "%,d files are over the limit of %,d for Java's heap of %s;"
                  + " give it more, as with JAVA_OPTS=-Xmx%dg",
              entries,
              heap / HEAP_PER_ENTRY,
              Sizes.format(heap),
              // Twice what is known to be needed, since a diff may have a second image to come.
              ((2 * entries * HEAP_PER_ENTRY) >> 30) + 1));
    }
    return scans;
  }
}
