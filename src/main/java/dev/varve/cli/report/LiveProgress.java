package dev.varve.cli.report;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import dev.varve.Background;
import dev.varve.storage.progress.Event;
import dev.varve.storage.progress.LayerReport;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Progress on a terminal: a line for each running layer and transfer, redrawn in place. */
final class LiveProgress implements Progress {
  private static final long MILLIS_BETWEEN_FRAMES = 100;
  private static final int MOST_TRANSFERS_SHOWN = 6;
  private static final int BAR_WIDTH = 24;

  // A line that wrapped would throw off the count of lines to go back up, so the terminal clips
  // them.
  private static final String NO_WRAP = "\033[?7l";
  private static final String WRAP = "\033[?7h";
  private static final String ERASE_BELOW = "\033[J";

  private static final String GREEN = "32";
  private static final String YELLOW = "33";
  private static final String RED = "31";
  private static final String CYAN = "36";
  private static final String DIM = "2";

  private record Active(long since, String phase, String output) {}

  private final PrintWriter terminal;
  private final boolean colour;
  private final Map<String, Active> layers = new LinkedHashMap<>();
  private final Map<String, Event.Transfer> transfers = new LinkedHashMap<>();
  private final ScheduledExecutorService frames =
      Executors.newSingleThreadScheduledExecutor(task -> Background.daemon("progress", task));
  private int drawn;
  private boolean closed;

  @SuppressWarnings("FutureReturnValueIgnored") // It runs until this is closed.
  LiveProgress(PrintWriter terminal, boolean colour) {
    this.terminal = terminal;
    this.colour = colour;
    frames.scheduleWithFixedDelay(
        () -> draw(""), MILLIS_BETWEEN_FRAMES, MILLIS_BETWEEN_FRAMES, TimeUnit.MILLISECONDS);
  }

  @Override
  public synchronized void accept(Event event) {
    if (event instanceof Event.Started started) {
      layers.put(started.layer(), new Active(System.nanoTime(), started.reason(), ""));
    } else if (event instanceof Event.Phase phase) {
      layers.computeIfPresent(
          phase.layer(), (name, active) -> new Active(active.since(), phase.text(), ""));
    } else if (event instanceof Event.Output output) {
      layers.computeIfPresent(
          output.layer(),
          (name, active) -> new Active(active.since(), active.phase(), output.line()));
    } else if (event instanceof Event.Transfer transfer) {
      transfers.compute(
          transfer.what(), (what, earlier) -> transfer.done() < transfer.total() ? transfer : null);
    } else if (event instanceof Event.Finished finished) {
      LayerReport layer = finished.layer();
      layers.remove(layer.name());
      if (layer.built()) {
        String time = Formats.duration(layer.time());
        draw(paint(GREEN, "built ") + layer.name() + " in " + time + "\n");
      }
    } else {
      tell(event);
    }
  }

  private void tell(Event event) {
    String message = Formats.printable(Formats.message(event));
    if (event instanceof Event.Failed failed) {
      layers.remove(failed.layer());
      message = paint(RED, message);
    } else if (event instanceof Event.Warning) {
      message = paint(YELLOW, message);
    }
    draw(message + "\n");
    if (event instanceof Event.Handover) {
      close();
    }
  }

  /** Replaces the live lines by {@code lasting}, which stays, and then the lines of this moment. */
  private synchronized void draw(String lasting) {
    if (closed) {
      return;
    }
    List<String> lines = new ArrayList<>();
    int width =
        Stream.concat(layers.keySet().stream(), transfers.keySet().stream())
            .mapToInt(String::length)
            .max()
            .orElse(0);
    layers.forEach((name, active) -> lines.add(line(Strings.padEnd(name, width, ' '), active)));
    transfers.values().stream()
        .limit(MOST_TRANSFERS_SHOWN)
        .forEach(transfer -> lines.add(bar(Strings.padEnd(transfer.what(), width, ' '), transfer)));

    String erase = drawn == 0 ? "" : "\r\033[" + drawn + "A" + ERASE_BELOW;
    String live = lines.isEmpty() ? "" : NO_WRAP + String.join("\n", lines) + WRAP + "\n";
    terminal.print(erase + lasting + live);
    terminal.flush();
    drawn = lines.size();
  }

  private String line(String name, Active active) {
    String time = Formats.duration(Duration.ofNanos(System.nanoTime() - active.since()));
    String output = paint(DIM, oneLine(active.output()));
    return "%s %11s  %s  %s".formatted(paint(CYAN, name), time, oneLine(active.phase()), output);
  }

  private String bar(String name, Event.Transfer transfer) {
    int full = (int) (BAR_WIDTH * transfer.done() / transfer.total());
    String bar = "#".repeat(full) + " ".repeat(BAR_WIDTH - full);
    return paint(CYAN, name) + " [" + bar + "] " + Formats.share(transfer);
  }

  private static String oneLine(String text) {
    return Ascii.truncate(Formats.printable(text).replaceAll("\\s+", " "), 300, "");
  }

  private String paint(String code, String text) {
    return colour ? "\033[" + code + "m" + text + "\033[0m" : text;
  }

  @Override
  public synchronized void close() {
    layers.clear();
    transfers.clear();
    draw("");
    closed = true;
    frames.shutdown();
  }
}
