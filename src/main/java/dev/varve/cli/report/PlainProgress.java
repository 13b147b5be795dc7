package dev.varve.cli.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.Sizes;
import dev.varve.format.oci.Json;
import dev.varve.storage.progress.Event;
import dev.varve.storage.progress.JsonEvent;
import dev.varve.storage.progress.LayerReport;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Progress as a log: one line for each event worth keeping. */
final class PlainProgress implements Progress {
  private static final long SMALLEST_TRANSFER_SHOWN = 1_000_000;

  /** CI systems end a job that is silent for long, and people wonder. */
  private static final Duration BETWEEN_SIGNS_OF_LIFE = Duration.ofSeconds(30);

  private final Consumer<String> out;
  private final boolean verbose;
  private final boolean json;
  private final Map<String, Long> lastShown = new HashMap<>();
  private boolean closed;

  PlainProgress(Consumer<String> out, boolean verbose, boolean json) {
    this.json = json;
    this.out = out;
    this.verbose = verbose;
  }

  @Override
  public synchronized void accept(Event event) {
    if (!closed) {
      Optional<String> line =
          json ? JsonEvent.of(event).map(one -> new String(Json.bytes(one), UTF_8)) : line(event);
      line.map(Formats::printable).ifPresent(out);
    }
  }

  private Optional<String> line(Event event) {
    if (event instanceof Event.Started started) {
      return Optional.of("[" + started.layer() + "] building: " + started.reason());
    } else if (event instanceof Event.Phase phase) {
      return Optional.of("[" + phase.layer() + "] " + phase.text());
    } else if (event instanceof Event.Output output) {
      return verbose || isDue(output.layer())
          ? Optional.of("[" + output.layer() + "] | " + output.line())
          : Optional.empty();
    } else if (event instanceof Event.Finished finished) {
      LayerReport layer = finished.layer();
      String outcome = layer.built() ? "built in " + Formats.duration(layer.time()) : "cached";
      return Optional.of("[" + layer.name() + "] " + outcome + ", " + Sizes.format(layer.size()));
    } else if (event instanceof Event.Transfer transfer) {
      return transfer(transfer);
    }
    return Optional.of(Formats.message(event));
  }

  private Optional<String> transfer(Event.Transfer transfer) {
    if (transfer.total() < SMALLEST_TRANSFER_SHOWN) {
      return Optional.empty();
    }
    if (transfer.done() == transfer.total()) {
      return Optional.of("[" + transfer.what() + "] done, " + Sizes.format(transfer.total()));
    }
    return isDue(transfer.what())
        ? Optional.of("[" + transfer.what() + "] " + Formats.share(transfer))
        : Optional.empty();
  }

  private boolean isDue(String subject) {
    long now = System.nanoTime();
    if (now - lastShown.computeIfAbsent(subject, first -> now) < BETWEEN_SIGNS_OF_LIFE.toNanos()) {
      return false;
    }
    lastShown.put(subject, now);
    return true;
  }

  @Override
  public synchronized void close() {
    closed = true;
  }
}
