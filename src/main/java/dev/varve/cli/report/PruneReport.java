package dev.varve.cli.report;

import dev.varve.Sizes;
import dev.varve.tool.prune.Pruner;
import dev.varve.tool.prune.Spared;
import java.util.Locale;

/** What pruning did, or would do. */
public final class PruneReport {
  private PruneReport() {}

  public static String line(Pruner.Item item) {
    String outcome = item.outcome().name().toLowerCase(Locale.ROOT).replace('_', ' ');
    String size = item.outcome() == Pruner.Outcome.SPARED ? "" : Sizes.format(item.size());
    StringBuilder text = new StringBuilder("%-12s %9s  %s".formatted(outcome, size, item.path()));
    for (Spared.Item kept : item.kept()) {
      text.append(
          kept.path().equals(item.path())
              ? " (%s)".formatted(kept.reason())
              : "%n%24s  but not %s (%s)"
                  .formatted("", item.path().relativize(kept.path()), kept.reason()));
    }
    if (item.problem() != null) {
      text.append(": ").append(item.problem());
    }
    return Formats.printable(text.toString());
  }

  public static String previewed(Pruner.Report report) {
    if (report.items().stream().noneMatch(item -> item.outcome() == Pruner.Outcome.WOULD_REMOVE)) {
      return "Nothing to remove. Free space: %s.".formatted(Sizes.format(report.freeBefore()));
    }
    return "Free space: %s now, about %s after. Nothing was deleted; add --yes to delete."
        .formatted(Sizes.format(report.freeBefore()), Sizes.format(report.freeAfter()));
  }

  public static String done(Pruner.Report report) {
    return "Free space: %s before, %s after."
        .formatted(Sizes.format(report.freeBefore()), Sizes.format(report.freeAfter()));
  }
}
