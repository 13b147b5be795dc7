package dev.varve.builder.instruction;

import com.google.common.collect.Sets;
import dev.varve.Background;
import dev.varve.builder.copy.StageFiles;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.Toolbox;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The times of the files that a {@code RUN} wrote. They are the same on every machine, yet keep the
 * order that make and Python go by: each layer is dated just after the newest file below it.
 *
 * @param written the real time of each file, in microseconds
 * @param time the layer's. A file that is older, as from an archive, keeps its own
 */
record LayerTimes(Map<Name, Long> written, long time) {
  /** Seconds. It leaves room for what a build on the host made, which is older than its sources. */
  static final int APART = 3;

  private static final Pattern SOURCE =
      Pattern.compile("(?is).*\\.(c|cc|cl|cpp|cu|cuh|cxx|f|f\\d\\d|h|hh|hip|hpp|hxx|inc|inl|s)");
  private static final long MICROSECONDS = 1_000_000;
  private static final Pattern BYTECODE =
      Pattern.compile("(?s)(.*/)?__pycache__/([^/]+?)\\.[\\w-]+(\\.opt-\\d)?\\.pyc");

  /**
   * The time of a layer. It has come when this returns, since make and Ninja stumble over the
   * future.
   */
  static long after(long newest) throws InterruptedIOException {
    waitFor(newest + APART + 1);
    return newest + APART;
  }

  /** The time of a build context's files: after the base's, and no later than any layer's. */
  static long ofCheckout(StageFiles stage) throws IOException {
    return after(stage.newestOfBase());
  }

  static void waitFor(long time) throws InterruptedIOException {
    try {
      Thread.sleep(Math.max(0, time * 1000 - System.currentTimeMillis()));
    } catch (InterruptedException e) {
      throw Background.interrupted("interrupted");
    }
  }

  /** A source that was edited after the last compile stays newer than the objects. */
  EntrySink dating(EntrySink sink) {
    long compiled =
        written.entrySet().stream()
            .filter(file -> file.getKey().latin1().endsWith(".o"))
            .mapToLong(Map.Entry::getValue)
            .filter(real -> real >= time * MICROSECONDS)
            .max()
            .orElse(Long.MAX_VALUE);
    // Bazel tells its own files by a time that is years ahead.
    long future = Instant.now().plus(Duration.ofHours(1)).getEpochSecond();
    return (entry, body) -> {
      boolean late =
          written.getOrDefault(entry.name(), 0L) > compiled
              && SOURCE.matcher(entry.name().latin1()).matches();
      boolean kept =
          entry.type() != Entry.Type.DIRECTORY && (entry.mtime() < time || entry.mtime() > future);
      long own = kept ? Math.max(0, entry.mtime()) : time;
      sink.add(entry.withMtime(late && !kept ? time + 1 : own), body);
    };
  }

  /** Has the files that hold the times of others name their new ones. */
  void mendRecords(Sandbox sandbox) throws IOException {
    Toolbox.dateBytecode(sandbox, bytecode());
    Toolbox.dateNinjaLogs(
        sandbox, Sets.filter(written.keySet(), name -> name.latin1().endsWith(".ninja_log")), time);
  }

  /** For each bytecode file whose source gets another time: the real one, and the new one. */
  private Map<Name, List<Long>> bytecode() {
    Map<Name, List<Long>> files = new HashMap<>();
    for (Name name : written.keySet()) {
      Matcher path = BYTECODE.matcher(name.latin1().endsWith(".pyc") ? name.latin1() : "");
      Long source =
          path.matches()
              ? written.get(name.parent().parent().resolve(Name.ofLatin1(path.group(2) + ".py")))
              : null;
      if (source != null
          && source / MICROSECONDS > time
          && source / MICROSECONDS <= Instant.now().getEpochSecond()) {
        files.put(name, List.of(source / MICROSECONDS, time));
      }
    }
    return files;
  }
}
