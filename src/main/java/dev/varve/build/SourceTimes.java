package dev.varve.build;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.varve.Varve;
import dev.varve.VarveException;
import dev.varve.layer.EntrySink;
import dev.varve.oci.Digest;
import dev.varve.oci.Json;
import dev.varve.plan.Key;
import dev.varve.recipe.Pin;
import dev.varve.recipe.Source;
import dev.varve.source.SourceTree;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The times that sources get in a container. They are all the same, unless a cache mount may hold a
 * build tree: make would then take a changed source for older than its object. So each mount notes
 * what it last saw, and whatever differs from that is dated now, and keeps that date.
 */
final class SourceTimes {
  private static final String NOTE = "/.varve-sources";
  private static final String SOURCE = "source ";

  private record File(String identity, long time) {}

  /**
   * What a mount last saw.
   *
   * @param context all of the key but the sources; a change there may be to any header or flag
   * @param since the time of whatever is not in {@code files}
   */
  private record Seen(Digest context, long since, Map<String, File> files) {}

  private final Seen seen;

  private SourceTimes(Seen seen) {
    this.seen = seen;
  }

  /** Reads the notes in the mounts at {@code folders}, and leaves new ones. */
  static SourceTimes of(Task task, List<Pin> pins, Workbench bench, Collection<String> folders)
      throws IOException {
    Map<String, String> identities = new HashMap<>();
    SortedMap<String, String> rest = new TreeMap<>(task.unpinned().inputs());
    for (Map.Entry<Source, SourceTree> source : task.sources().entrySet()) {
      if (source.getKey() instanceof Source.Local) {
        source
            .getValue()
            .identity()
            .keySet()
            .forEach(
                path ->
                    identities.put(
                        path, requireNonNull(task.unpinned().inputs().get(SOURCE + path))));
      }
    }
    identities.keySet().forEach(path -> rest.remove(SOURCE + path));
    Digest context = new Key(Key.FORMAT, rest, task.unpinned().needs()).pinned(pins).digest();

    List<Seen> notes = new ArrayList<>();
    for (String folder : folders) {
      byte[] note = bench.container().output(Workbench.job("show", folder + NOTE));
      if (note.length > 0) {
        notes.add(read(note));
      }
    }
    boolean anyChange =
        notes.stream()
            .anyMatch(
                note ->
                    !note.context().equals(context)
                        || identities.entrySet().stream()
                            .anyMatch(
                                file -> timeIn(note, file.getKey(), file.getValue()).isEmpty()));
    long now =
        anyChange
            ? Long.parseLong(
                new String(bench.container().output(Workbench.job("next_second")), UTF_8))
            : Varve.EPOCH.getEpochSecond();

    long since =
        notes.stream()
            .mapToLong(note -> note.context().equals(context) ? note.since() : now)
            .max()
            .orElse(now);
    Map<String, File> files = new HashMap<>();
    identities.forEach(
        (path, identity) ->
            files.put(
                path,
                new File(
                    identity,
                    notes.stream()
                        .mapToLong(note -> timeIn(note, path, identity).orElse(now))
                        .reduce(since, Math::max))));
    Seen seen = new Seen(context, since, files);
    for (String folder : folders) {
      bench.container().upload(folder, sink -> Workbench.add(sink, NOTE, Json.bytes(seen)));
    }
    return new SourceTimes(seen);
  }

  private static Seen read(byte[] note) {
    try {
      return Json.read(note, Seen.class, NOTE);
    } catch (VarveException torn) {
      return new Seen(Digest.of(note), 0, Map.of()); // Matches nothing, so everything is rebuilt.
    }
  }

  private static Optional<Long> timeIn(Seen note, String path, String identity) {
    return Optional.ofNullable(note.files().get(path))
        .filter(file -> file.identity().equals(identity))
        .map(File::time);
  }

  EntrySink dating(EntrySink sink) {
    return (entry, body) -> {
      File file = seen.files().get(entry.name().text());
      sink.add(entry.withMtime(file == null ? seen.since() : file.time()), body);
    };
  }
}
