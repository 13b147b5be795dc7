package dev.varve.builder.instruction;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import dev.varve.VarveException;
import dev.varve.builder.step.CacheMounts;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.Name;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.stage.RunMount;
import dev.varve.recipe.stage.StageStep;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.Toolbox;
import java.io.Closeable;
import java.io.IOException;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Keeps a build tree in a cache mount from going stale. With Docker, an edited file is newer than
 * what was made of it; fixed times would hide that. So a mount notes when it first saw each file's
 * version, and the file gets that time in the sandbox.
 *
 * <p>The note is out of the mount while the command runs. A mount that has none was left by a step
 * that was killed, and is emptied.
 */
public final class CacheTimes implements Closeable {
  private static final String NOTE = ".varve-times";
  private static final long NANOS_APART = 1000;

  /** Their tools go by content too. */
  private static final Pattern CONTENT_ADDRESSED =
      Pattern.compile(
          "/var/(cache|lib)/(apk|apt|debconf|dnf|libdnf5|yum|zypp)(/.*)?|.*ccache.*|.*/\\.?cargo/(registry|git)(/.*)?");

  /** The same for the folders in {@code ~/.cache}, which needs no note while it holds no other. */
  private static final List<String> DOWNLOADS =
      List.of("/ccache", "/huggingface", "/pip", "/pypoetry", "/sccache", "/uv", "/yarn");

  /** A time of 0 leaves the file as it is. */
  private record Seen(Digest version, long nanos) {}

  /**
   * {@code bases} are those of the stages that began in the mount. Their files are too many to
   * note. {@code written} has the real times of what the last line wrote outside the mount, by that
   * line's key and the file's name.
   */
  private record Note(
      Map<String, Seen> files, Map<String, Digest> bases, Map<String, Map<String, Long>> written) {}

  private final Sandbox sandbox;
  private final long started = Instant.now().getEpochSecond() - 1;
  private final Map<String, Note> notes = new HashMap<>();
  private final Set<String> fresh = new HashSet<>();

  CacheTimes(Sandbox sandbox) {
    this.sandbox = sandbox;
  }

  /** Those that any line may build in, or puts a copy of something into. */
  public static Set<String> volumes(List<Node> nodes) {
    Set<String> volumes = new HashSet<>();
    for (Node node : nodes) {
      List<RunMount> mounts =
          StageStep.of(node) instanceof StageStep.RunLine run ? run.mounts() : List.of();
      for (RunMount mount : mounts) {
        if (mount.type() == RunMount.Type.CACHE
            && (mayHoldBuildTree(mount.target())
                || mounts.stream()
                    .anyMatch(
                        other ->
                            other.type() != RunMount.Type.CACHE
                                && other.target().startsWith(mount.target() + "/")))) {
          volumes.add(mount.volume());
        }
      }
    }
    return volumes;
  }

  private static boolean mayHoldBuildTree(String folder) {
    return folder.endsWith("/.cache")
        || !(CacheMounts.isToolsOwn(folder) || CONTENT_ADDRESSED.matcher(folder).matches());
  }

  /**
   * Takes the note out of a mount.
   *
   * @param base that of the line's stage, by the stage's name; empty if the line goes on with what
   *     an earlier one left
   */
  void open(String folder, Map<String, Digest> base) throws IOException {
    Optional<Note> last =
        take(folder)
            .filter(note -> Maps.difference(note.bases(), base).entriesDiffering().isEmpty());
    if (last.isEmpty() && needsNote(folder)) {
      Toolbox.empty(sandbox, List.of(folder));
    }
    Note note = last.orElse(new Note(Map.of(), Map.of(), Map.of()));
    Map<String, Digest> bases = new HashMap<>(note.bases());
    bases.putAll(base);
    notes.put(folder, new Note(new HashMap<>(note.files()), bases, new HashMap<>(note.written())));
    if (last.isEmpty()) {
      fresh.add(folder);
    }
  }

  /**
   * Dates the {@code files} that have changed since a mount was new, in the order that they have.
   */
  void date(Iterable<VisibleFile> files) throws IOException {
    long now = Instant.now().getEpochSecond() + 1;
    List<Long> ages = Streams.stream(files).map(VisibleFile::time).distinct().sorted().toList();
    Map<Name, Long> times = new HashMap<>();
    for (Map.Entry<String, Note> note : notes.entrySet()) {
      Map<String, Seen> seen = note.getValue().files();
      for (VisibleFile file : files) {
        long next =
            SECONDS.toNanos(now) + NANOS_APART * Collections.binarySearch(ages, file.time());
        long nanos =
            fresh.contains(note.getKey())
                ? 0
                : note.getValue()
                    .written()
                    .getOrDefault(file.line(), Map.of())
                    .getOrDefault(file.name().latin1(), next);
        Seen last =
            seen.merge(
                file.name().latin1(),
                new Seen(file.version(), nanos),
                (old, other) -> old.version.equals(other.version) ? old : other);
        if (last.nanos != 0) {
          times.merge(file.name(), last.nanos, Math::max);
        }
      }
    }
    Toolbox.date(sandbox, times);
    LayerTimes.waitFor(
        times.values().stream().anyMatch(nanos -> nanos >= SECONDS.toNanos(now)) ? now : 0);
  }

  /**
   * Notes the times of a line's own files, in microseconds. The next line must not take them for
   * newer than what was built of them. One that keeps an earlier time, as from an archive, is new
   * all the same.
   */
  void noteWritten(Digest line, Map<Name, Long> times) {
    for (Note note : notes.values()) {
      Map<String, Long> files = new HashMap<>();
      Maps.filterValues(times, micros -> MICROSECONDS.toSeconds(micros) >= started)
          .forEach((name, micros) -> files.put(name.latin1(), MICROSECONDS.toNanos(micros)));
      note.written().clear();
      note.written().put(line.hex(), files);
    }
  }

  private Optional<Note> take(String folder) throws IOException {
    try {
      Note note = Json.read(Toolbox.read(sandbox, folder + "/" + NOTE), Note.class, NOTE);
      Toolbox.remove(sandbox, List.of(folder + "/" + NOTE));
      return Optional.of(note);
    } catch (VarveException missingOrTorn) {
      return Optional.empty();
    }
  }

  private boolean needsNote(String folder) throws IOException {
    return !folder.endsWith("/.cache")
        || sandbox.output(Toolbox.command("scan", DOWNLOADS).in(folder)).length > 0;
  }

  /** Puts the notes back, whether the command succeeded or not. */
  @Override
  public void close() throws IOException {
    for (Map.Entry<String, Note> note : notes.entrySet()) {
      if (needsNote(note.getKey())) {
        sandbox.copyIn(note.getKey(), sink -> sink.addFile(NOTE, Json.bytes(note.getValue())));
      }
    }
    notes.clear();
  }
}
