package dev.varve.builder.step;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.EntrySink;
import dev.varve.input.source.SourceTree;
import dev.varve.recipe.LocalSource;
import dev.varve.recipe.Pin;
import dev.varve.recipe.plan.KeyInput;
import dev.varve.sandbox.Sandbox;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a build tree in a cache mount from giving what an empty mount would not. Tools such as make
 * go by time, and the times of sources and layers say nothing. So each mount notes what it last
 * saw:
 *
 * <ul>
 *   <li>a local file whose content differs is dated now, and keeps that date;
 *   <li>if a source is gone or a link leads elsewhere, the mount is emptied, since what was made
 *       from it lingers;
 *   <li>after any other change the mount is backdated, so that all is made again but downloads
 *       stay.
 * </ul>
 */
final class BuildTrees {
  static final String NOTE = ".varve-sources";

  private static final Digest NO_CONTEXT = Digest.of("");

  private record Dated(String identity, long time) {}

  /**
   * What a mount last saw.
   *
   * @param context all of the key but the content of local files
   * @param names the sources that each layer has had since the mount was last empty; the first
   *     release noted none
   */
  private record Note(
      Digest context, Map<String, Dated> files, @Nullable Map<String, NavigableSet<String>> names) {
    Map<String, NavigableSet<String>> namesByLayer() {
      return requireNonNullElse(names, Map.of());
    }
  }

  private final Sandbox sandbox;
  private final long time;
  private final Map<String, Dated> files = new HashMap<>();
  private final Map<String, Note> notes = new HashMap<>();

  private BuildTrees(Sandbox sandbox, long time) {
    this.sandbox = sandbox;
    this.time = time;
  }

  /**
   * Readies a step's mounts for its sources, which are dated {@code time} unless they have changed.
   */
  static BuildTrees prepare(Task task, List<Pin> pins, Sandbox sandbox, long time)
      throws IOException {
    BuildTrees trees = new BuildTrees(sandbox, time);
    if (!task.node().cacheFolders().isEmpty()) {
      trees.update(task, pins);
      trees.writeNotes();
    }
    return trees;
  }

  /** Has the next step make everything again, as after a person has worked in the mounts. */
  static void distrust(Task task, Sandbox sandbox) throws IOException {
    for (String folder : task.node().cacheFolders()) {
      Optional<Note> note = read(sandbox, folder);
      if (note.isPresent()) {
        write(sandbox, folder, new Note(NO_CONTEXT, Map.of(), note.get().names()));
      }
    }
  }

  EntrySink dating(EntrySink sink) {
    return (entry, body) -> {
      Dated file = files.get(entry.name().text());
      sink.add(entry.withMtime(file == null ? time : file.time()), body);
    };
  }

  /** Also called after the step, which may have swept its note away with other unknown files. */
  void writeNotes() throws IOException {
    for (Map.Entry<String, Note> note : notes.entrySet()) {
      write(sandbox, note.getKey(), note.getValue());
    }
  }

  private void update(Task task, List<Pin> pins) throws IOException {
    Map<String, String> identities = localFiles(task);
    Map<KeyInput, String> anyContent = new HashMap<>();
    identities.keySet().forEach(path -> anyContent.put(KeyInput.Kind.SOURCE.of(path), "file"));
    Digest context = task.unpinned().with(anyContent).pinned(pins).digest();
    List<Note> current = new ArrayList<>();
    for (String folder : task.node().cacheFolders()) {
      Optional<Note> note = read(sandbox, folder);
      if (note.isPresent() && note.get().context().equals(context)) {
        current.add(note.get());
        notes.put(folder, new Note(context, files, note.get().names()));
      } else {
        notes.put(
            folder, new Note(context, files, reset(folder, note, task.name(), names(task, pins))));
      }
    }
    Map<String, Long> known = new HashMap<>();
    identities.forEach(
        (path, identity) ->
            timeIn(current, path, identity).ifPresent(seen -> known.put(path, seen)));
    long now =
        known.size() == identities.size()
            ? time
            : Long.parseLong(new String(sandbox.output(StepScripts.helper("next_second")), UTF_8));
    identities.forEach(
        (path, identity) -> files.put(path, new Dated(identity, known.getOrDefault(path, now))));
  }

  /** The time that a file has had in these notes; empty if one of them saw other content. */
  private Optional<Long> timeIn(List<Note> current, String path, String identity) {
    long latest = time;
    for (Note note : current) {
      Dated seen = note.files().get(path);
      if (seen == null || !seen.identity().equals(identity)) {
        return Optional.empty();
      }
      latest = Math.max(latest, seen.time());
    }
    return Optional.of(latest);
  }

  /** Empties or backdates a mount, and returns the names for its next note. */
  private Map<String, NavigableSet<String>> reset(
      String folder, Optional<Note> note, String layer, NavigableSet<String> names)
      throws IOException {
    Map<String, NavigableSet<String>> had =
        new HashMap<>(note.map(Note::namesByLayer).orElse(Map.of()));
    // A layer that is new to the mount may be an old one under another name.
    Collection<NavigableSet<String>> earlier =
        had.containsKey(layer) ? List.of(had.get(layer)) : had.values();
    boolean lost =
        had.isEmpty() ? !names.isEmpty() : !earlier.stream().allMatch(names::containsAll);
    sandbox.output(StepScripts.helper(lost ? "empty" : "backdate", folder));
    if (lost) {
      had.replaceAll((other, unused) -> new TreeSet<>());
    }
    had.put(layer, names);
    return had;
  }

  /** The identity of each regular local file whose name needs no escape. */
  private static Map<String, String> localFiles(Task task) {
    Map<String, String> identities = new HashMap<>();
    for (LocalSource source : task.node().work().localSources()) {
      for (String path : requireNonNull(task.sources().get(source)).identity().keySet()) {
        String identity = requireNonNull(task.unpinned().get(KeyInput.Kind.SOURCE.of(path)));
        if (identity.matches("(file|executable) [^ ]+") && !path.contains("\\")) {
          identities.put(path, identity);
        }
      }
    }
    return identities;
  }

  /** A text for each source file, which differs with its type and, for a link, its target. */
  private static NavigableSet<String> names(Task task, List<Pin> pins) throws IOException {
    NavigableSet<String> names = new TreeSet<>();
    for (SourceTree tree : task.sources().values()) {
      tree.into((entry, body) -> names.add(entry.name() + " " + entry.type() + " " + entry.link()));
    }
    pins.stream()
        .filter(pin -> pin.kind() == Pin.Kind.DEBIAN_SOURCE || pin.kind() == Pin.Kind.UNPACKED)
        .forEach(pin -> names.add(pin.sha256().toString()));
    return names;
  }

  private static Optional<Note> read(Sandbox sandbox, String folder) throws IOException {
    byte[] bytes = sandbox.output(StepScripts.helper("show", folder + "/" + NOTE));
    try {
      return Optional.of(Json.read(bytes, Note.class, NOTE));
    } catch (VarveException missingOrTorn) {
      return Optional.empty();
    }
  }

  private static void write(Sandbox sandbox, String folder, Note note) throws IOException {
    sandbox.copyIn(folder, sink -> sink.addFile(NOTE, Json.bytes(note)));
  }
}
