package dev.varve.builder.fleet;

import com.google.common.base.Splitter;
import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import dev.varve.VarveException;
import dev.varve.storage.net.TransientException;
import io.fabric8.kubernetes.api.model.Pod;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Reads a pod's log piece by piece, and passes on each line once. Unlike a stream that follows the
 * log, a request can neither go quiet for ever nor be lost for good.
 */
final class PodLog {
  /** The kubelet reads its whole file for each request, so a slow log is asked for less often. */
  private static final int REST_PER_READ = 5;

  private static final int LONGEST_REST = 30;

  private final Cluster cluster;
  private final Pod pod;
  private final Timing timing;
  private final Consumer<String> lines;

  /** With their times. The server takes whole seconds, so it sends the last ones again. */
  private final Map<String, Instant> seen = new HashMap<>();

  private Optional<Instant> since = Optional.empty();
  private Instant due = Instant.MIN;
  private Optional<String> problem = Optional.empty();

  PodLog(Cluster cluster, Pod pod, Timing timing, Consumer<String> lines) {
    this.cluster = cluster;
    this.pod = pod;
    this.timing = timing;
    this.lines = lines;
  }

  void poll() throws IOException {
    if (Instant.now().isAfter(due)) {
      Stopwatch time = Stopwatch.createStarted();
      read();
      Duration rest = time.elapsed().multipliedBy(REST_PER_READ);
      due = Instant.now().plus(Comparators.min(rest, timing.polls(LONGEST_REST)));
    }
  }

  /** Returns whether there was nothing more, since a reply that is cut can look whole. */
  boolean read() throws IOException {
    String text;
    try {
      text = cluster.log(pod, since);
    } catch (TransientException | VarveException e) {
      problem = Optional.of(String.valueOf(e.getMessage()));
      return false;
    }
    problem = Optional.empty();
    List<String> pieces = Splitter.on('\n').splitToList(text);
    int known = seen.size();
    pieces.subList(0, pieces.size() - 1).forEach(this::take);
    boolean atEnd = seen.size() == known && pieces.get(pieces.size() - 1).isEmpty();
    since.ifPresent(start -> seen.values().removeIf(time -> time.isBefore(start)));
    return atEnd;
  }

  private void take(String line) {
    int space = line.indexOf(' ');
    Optional<Instant> time = time(line.substring(0, Math.max(0, space)));
    if (seen.putIfAbsent(line, time.orElse(Instant.MAX)) == null) {
      lines.accept(time.isPresent() ? line.substring(space + 1) : line);
      since = time.map(now -> now.truncatedTo(ChronoUnit.SECONDS)).or(() -> since);
    }
  }

  private static Optional<Instant> time(String text) {
    try {
      return Optional.of(OffsetDateTime.parse(text).toInstant());
    } catch (DateTimeParseException e) {
      // The kubelet's own complaints have none.
      return Optional.empty();
    }
  }

  /** Why the last read failed, if it did. */
  Optional<String> problem() {
    return problem;
  }
}
