package dev.varve.format.layer;

import static java.util.Objects.requireNonNull;

import dev.varve.format.tar.BodySpool;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;

/** Filters a layer's entries by name, and keeps the remaining hard links valid. */
final class Filter implements EntrySink, Closeable {
  private final Predicate<Name> keep;
  private final LayerWriter writer;

  // For each dropped target of a kept link, the first such link, which takes its place.
  private final Map<Name, Name> heirs = new HashMap<>();
  private final Map<Name, BodySpool.Stored> dropped = new HashMap<>();
  private final BodySpool spool = new BodySpool(Path.of(System.getProperty("java.io.tmpdir")));

  Filter(Listing listing, Predicate<Name> keep, LayerWriter writer) {
    this.keep = keep;
    this.writer = writer;
    for (Entry link : listing.hardlinks()) {
      if (keep.test(link.name()) && !keep.test(link.hardlinkTarget())) {
        heirs.putIfAbsent(link.hardlinkTarget(), link.name());
      }
    }
  }

  @Override
  public void add(Entry entry, InputStream body) throws IOException {
    if (entry.type().isMarker() || keep.test(entry.name())) {
      pass(entry, body);
    } else if (entry.type() == Entry.Type.DIRECTORY) {
      writer.addIfNeeded(entry);
    } else if (heirs.containsKey(entry.name())) {
      dropped.put(entry.name(), spool.store(entry, body));
    }
  }

  private void pass(Entry entry, InputStream body) throws IOException {
    Name heir = entry.type() == Entry.Type.HARDLINK ? heirs.get(entry.hardlinkTarget()) : null;
    if (heir == null) {
      writer.add(entry, body);
    } else if (heir.equals(entry.name())) {
      BodySpool.Stored target = requireNonNull(dropped.get(entry.hardlinkTarget()));
      writer.add(target.entry().withName(heir), spool.open(target));
    } else {
      writer.add(Entry.hardlink(entry.name(), heir));
    }
  }

  @Override
  public void close() throws IOException {
    spool.close();
  }
}
