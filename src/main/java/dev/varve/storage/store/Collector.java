package dev.varve.storage.store;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import com.google.common.collect.Comparators;
import com.google.common.collect.Iterables;
import dev.varve.Lease;
import dev.varve.VarveException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Manifest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;

/** Garbage-collects a store to a size or an age. It works on a full disk too. */
public final class Collector {
  /** How many records and blobs went, and the bytes that went and stayed, logs and notes too. */
  public record Collected(int records, int blobs, long freed, long kept) {}

  /** Among items of one age, a record goes before the blobs that it points to. */
  private enum Kind {
    LOG,
    DERIVED,
    NOTE,
    RECORD,
    BLOB
  }

  private record Item(Kind kind, Path file, long size, Instant used) {}

  private Collector() {}

  /**
   * Removes what killed builds left, and what is too old. Then, until the size fits, it removes
   * logs, then derived files, and after them the least recently used items.
   *
   * @throws VarveException if the store is open, in this process or another
   */
  public static Collected collect(
      Path root, OptionalLong maxBytes, Optional<Duration> maxAge, boolean dryRun)
      throws IOException {
    if (!Files.exists(root) || !StoreFolder.at(root).isMarked()) {
      return new Collected(0, 0, 0, 0);
    }
    StoreFolder folder = StoreFolder.at(root);
    folder.checkedId();
    Lease gate = folder.gate();
    try (gate) {
      if (!StoreSession.folders(folder, /* alive= */ true).isEmpty()) {
        throw folder.inUse();
      }
      long leftovers = dryRun ? 0 : removeLeftovers(folder);
      Collected evicted = evict(items(folder), maxBytes, maxAge, dryRun);
      return new Collected(evicted.records, evicted.blobs, evicted.freed + leftovers, evicted.kept);
    }
  }

  private static long removeLeftovers(StoreFolder folder) throws IOException {
    for (Path file :
        Iterables.concat(Folders.list(folder.locks()), Folders.list(folder.stamps()))) {
      Files.delete(file);
    }
    long freed = 0;
    for (Path dead : Folders.list(folder.sessions())) {
      freed += Folders.remove(dead);
    }
    return freed;
  }

  private static Collected evict(
      List<Item> items, OptionalLong maxBytes, Optional<Duration> maxAge, boolean dryRun)
      throws IOException {
    Instant now = Instant.now();
    Predicate<Item> tooOld =
        item ->
            maxAge.filter(age -> Duration.between(item.used, now).compareTo(age) > 0).isPresent();
    Comparator<Item> order =
        Comparator.comparing((Item item) -> !tooOld.test(item))
            .thenComparing(item -> item.kind != Kind.LOG)
            .thenComparing(item -> item.kind != Kind.DERIVED)
            .thenComparing(Item::used)
            .thenComparing(Item::kind);
    long total = items.stream().mapToLong(Item::size).sum();
    long kept = total;
    int records = 0;
    int blobs = 0;
    for (Item item : items.stream().sorted(order).toList()) {
      if (!tooOld.test(item) && kept <= maxBytes.orElse(Long.MAX_VALUE)) {
        break;
      }
      if (!dryRun) {
        Files.delete(item.file);
      }
      kept -= item.size;
      records += item.kind == Kind.RECORD ? 1 : 0;
      blobs += item.kind == Kind.BLOB ? 1 : 0;
    }
    return new Collected(records, blobs, total - kept, kept);
  }

  /** Everything that can go. To use a record is to use its blobs. */
  private static List<Item> items(StoreFolder folder) throws IOException {
    List<Item> items = new ArrayList<>(scan(Kind.LOG, folder.logs()));
    items.addAll(scan(Kind.DERIVED, folder.derived()));
    items.addAll(scan(Kind.NOTE, folder.notes()));
    Map<String, Instant> usedByRecord = new HashMap<>();
    for (Item record : scan(Kind.RECORD, folder.records())) {
      items.add(record);
      for (Descriptor blob :
          Documents.readManifest(record.file).map(Manifest::blobs).orElse(List.of())) {
        usedByRecord.merge(blob.digest().hex(), record.used, Comparators::max);
      }
    }
    for (Item blob : scan(Kind.BLOB, folder.blobs())) {
      Instant byRecord = usedByRecord.getOrDefault(blob.file.getFileName().toString(), blob.used);
      items.add(new Item(Kind.BLOB, blob.file, blob.size, Comparators.max(blob.used, byRecord)));
    }
    return items;
  }

  private static List<Item> scan(Kind kind, Path folder) throws IOException {
    List<Item> items = new ArrayList<>();
    for (Path path : Folders.list(folder)) {
      BasicFileAttributes file =
          Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
      if (file.isRegularFile()) {
        FileTime used = kind == Kind.BLOB ? file.lastAccessTime() : file.lastModifiedTime();
        items.add(new Item(kind, path, file.size(), used.toInstant()));
      }
    }
    return items;
  }
}
