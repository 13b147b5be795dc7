package dev.varve.cli.report;

import dev.varve.Sizes;
import dev.varve.storage.progress.Event;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Small things as they are shown. */
public final class Formats {
  private static final Pattern CONTROLS =
      Pattern.compile("\\e\\[[0-9;?]*[ -/]*[@-~]|[\\p{Cc}&&[^\\n\\t]]");

  private Formats() {}

  static String duration(Duration time) {
    long seconds = time.toSeconds();
    if (seconds < 60) {
      return String.format(Locale.ROOT, "%.1f s", time.toMillis() / 1000.0);
    }
    return seconds < 3600
        ? String.format(Locale.ROOT, "%d min %02d s", seconds / 60, seconds % 60)
        : String.format(Locale.ROOT, "%d h %02d min", seconds / 3600, seconds / 60 % 60);
  }

  static String share(Event.Transfer transfer) {
    return Sizes.format(transfer.done()) + " of " + Sizes.format(transfer.total());
  }

  /** Text without what would steer a terminal. */
  public static String printable(String text) {
    return CONTROLS.matcher(text).replaceAll("");
  }

  /** The line for an event that belongs to no layer's progress. */
  public static String message(Event event) {
    if (event instanceof Event.Warning warning) {
      return "warning: " + warning.text();
    } else if (event instanceof Event.Failed failed) {
      return "error: " + failed.message();
    } else if (event instanceof Event.Handover handover) {
      return handover.text();
    } else if (event instanceof Event.Compiled compiled) {
      return "[" + compiled.layer() + "] " + compiled.text();
    }
    return ((Event.Notice) event).text();
  }

  /** Rows with their columns lined up. */
  public static String table(List<List<String>> rows) {
    StringBuilder text = new StringBuilder();
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < row.size(); i++) {
        int column = i;
        int width = rows.stream().mapToInt(other -> other.get(column).length()).max().orElseThrow();
        line.append(row.get(i)).append(" ".repeat(width - row.get(i).length() + 2));
      }
      text.append(printable(line.toString().stripTrailing())).append('\n');
    }
    return text.toString();
  }

  /** A size for a column, right-aligned. */
  static String size(long bytes) {
    return "%8s".formatted(bytes == 0 ? "-" : Sizes.format(bytes));
  }
}
