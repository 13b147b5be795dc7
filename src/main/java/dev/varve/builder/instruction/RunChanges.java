package dev.varve.builder.instruction;

import com.google.common.collect.Sets;
import dev.varve.builder.capture.LayerChanges;
import dev.varve.format.layer.FileTree;
import dev.varve.format.layer.LayerWriter;
import dev.varve.format.layer.Slicing;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.sandbox.Change;
import dev.varve.sandbox.Diff;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** What a {@code RUN} changed, as the entries of its layer. */
final class RunChanges {
  /** BuildKit leaves these behind in an image that lacks them. */
  private static final List<Name> MOUNT_POINTS =
      Stream.of("dev", "proc", "sys").map(Name::of).toList();

  private final Diff diff;
  private final LayerTimes times;
  private final RunCompileCache ccache;
  private final LayerChanges changes;
  private final Map<Digest, List<Entry>> parts = new HashMap<>();
  private boolean exact = true;

  RunChanges(Diff diff, FileTree below, LayerTimes times, RunCompileCache ccache)
      throws IOException {
    this.diff = diff;
    this.times = times;
    this.ccache = ccache;
    Map<Name, Change> all = new HashMap<>(diff.changes());
    for (Name folder : MOUNT_POINTS) {
      if (below.entry(folder).isEmpty()) {
        all.put(folder, new Change(Change.Kind.WRITTEN, true, "", false, 0));
      }
    }
    changes = new LayerChanges(all);
  }

  LayerTimes times() {
    return times;
  }

  Slicing slicing(Path scratch) throws IOException {
    return changes.slicing(diff, scratch);
  }

  void write(UnaryOperator<EntrySink> guard, LayerWriter writer) throws IOException {
    if (diff.canBeKept()) {
      writer.reportEntries((part, entries) -> parts.put(part.diffId(), entries));
    }
    changes.write(
        diff,
        sink -> {
          EntrySink dated = times.dating(guard.apply(sink));
          return (written, body) -> {
            Entry entry = ccache.unwrapped(written);
            exact &= entry.equals(written);
            exact &=
                entry.type() != Entry.Type.FILE
                    || LayerMaker.keptAttributes(entry)
                        .keySet()
                        .containsAll(
                            Sets.filter(
                                entry.xattrs().keySet(), name -> !name.contains(".overlay.")));
            dated.add(
                MOUNT_POINTS.contains(entry.name()) ? Entry.directory(entry.name(), 0755) : entry,
                body);
          };
        },
        writer);
  }

  /** The runner may keep the files for the next line, unless the layer has them otherwise. */
  void offerToRunner() {
    diff.keepAs(exact ? parts : Map.of());
  }
}
