package dev.varve.input.source;

import dev.varve.Sizes;
import dev.varve.VarveException;
import dev.varve.format.compress.DamagedArchiveException;
import dev.varve.format.tar.Archives;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.Sorter;
import dev.varve.storage.store.HostCommands;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.OptionalInt;
import java.util.Set;

/**
 * How a source archive is unpacked.
 *
 * <p>It may hold a million entries, and expand to 4 GB or to 200 times its size if that is more.
 * Real sources expand about tenfold.
 *
 * @param what names the archive in errors
 * @param strip leading folders to drop; if absent, one if all lies in a single folder
 */
record Archive(String what, OptionalInt strip) {
  private static final int MAX_ENTRIES = 1_000_000;
  private static final int MAX_RATIO = 200;
  private static final long ALWAYS_ALLOWED = 4_000_000_000L;

  void unpack(Path file, Store store, Name folder, EntrySink sink) throws IOException {
    // What to strip is known only at the archive's end. Spooling saves decompressing it twice.
    try (HostCommands workspace = new HostCommands(store);
        Sorter spool = new Sorter(workspace.folder())) {
      Survey survey = new Survey(Math.max(ALWAYS_ALLOWED, MAX_RATIO * Files.size(file)), spool);
      try {
        Archives.read(file, ArchiverLitter.droppedBefore(survey));
      } catch (VarveException e) {
        throw new VarveException(what + " cannot be unpacked: " + e.getMessage(), e);
      } catch (DamagedArchiveException e) {
        String remedy = "; to keep it whole, set unpack: false";
        throw new VarveException(what + " cannot be unpacked: " + e.getMessage() + remedy, e);
      } catch (IOException e) {
        throw store.explain(e);
      }
      int depth = strip.orElse(survey.hasSingleFolder() ? 1 : 0);
      if (strip.isPresent() && depth >= survey.deepest) {
        throw new VarveException(
            "%s has nothing left after strip: %d; lower it".formatted(what, depth));
      }
      Placement placement = Placement.begin(what, folder, sink);
      spool.into(
          (entry, body) -> {
            if (!below(entry.name(), depth).isRoot()) {
              placement.add(stripped(entry, depth), body);
            }
          });
    }
  }

  private static Entry stripped(Entry entry, int depth) {
    Name name = below(entry.name(), depth);
    return entry.type() == Entry.Type.HARDLINK
        ? Entry.hardlink(name, below(entry.hardlinkTarget(), depth))
        : entry.withName(name);
  }

  /** The name less its first components; the root if it has no more than those. */
  private static Name below(Name name, int depth) {
    return components(name).stream().skip(depth).reduce(Name.ROOT, Name::resolve);
  }

  private static Deque<Name> components(Name name) {
    Deque<Name> components = new ArrayDeque<>();
    for (Name rest = name; !rest.isRoot(); rest = rest.parent()) {
      components.push(rest.last());
    }
    return components;
  }

  /** Watches the entries go by: enforces the limits, and learns the archive's shape. */
  private static final class Survey implements EntrySink {
    private final long maxBytes;
    private final EntrySink next;
    private final Set<Name> tops = new HashSet<>();
    private boolean looseFile;
    private int deepest;
    private int entries;
    private long bytes;

    Survey(long maxBytes, EntrySink next) {
      this.maxBytes = maxBytes;
      this.next = next;
    }

    @Override
    public void add(Entry entry, InputStream body) throws IOException {
      if (++entries > MAX_ENTRIES) {
        throw new VarveException("it has more entries than the limit of " + MAX_ENTRIES);
      }
      if (entry.size() > maxBytes - bytes) {
        throw new VarveException("it expands beyond the limit of " + Sizes.format(maxBytes));
      }
      bytes += entry.size();
      Deque<Name> components = components(entry.name());
      if (!components.isEmpty()) {
        tops.add(components.getFirst());
        looseFile |= components.size() == 1 && entry.type() != Entry.Type.DIRECTORY;
        deepest = Math.max(deepest, components.size());
        next.add(entry, body);
      }
    }

    boolean hasSingleFolder() {
      return tops.size() == 1 && !looseFile;
    }
  }
}
