package dev.varve.cli.report;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.varve.Sizes;
import dev.varve.format.oci.Json;
import dev.varve.inspect.ImageDiff;
import dev.varve.inspect.ImageDiff.Change;
import dev.varve.inspect.ImageDiff.FileChange;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.function.Function;

/** The differences between two images, one a line: + added, - removed, ~ changed. */
public record DiffReport(ImageDiff diff) {
  private static final int SCREENFUL = 40;
  private static final int FOLDERS_SHOWN = 10;
  private static final int FOLDER_DEPTH = 3;

  public String text() {
    StringWriter text = new StringWriter();
    print(new PrintWriter(text));
    return text.toString();
  }

  /** Prints a line at a time, since a million files may differ. */
  public void print(PrintWriter out) {
    if (diff.identical()) {
      out.print("The images are identical.\n");
      return;
    }
    if (diff.files().size() > SCREENFUL) {
      summarise(out);
    }
    section(out, "Configuration", diff.configuration(), DiffReport::line);
    section(out, "Layers", diff.layers(), DiffReport::line);
    section(out, "Packages", diff.packages(), DiffReport::line);
    section(out, "Files", diff.files(), DiffReport::line);
    if (diff.files().isEmpty() && !diff.layers().isEmpty()) {
      out.print(
          "No file differs. The layers differ only in times, in order, in how they are split,"
              + " or in files that later layers hide.\n");
    }
    out.print(
        "A user of the first image pulls %s of the second's %s.\n"
            .formatted(Sizes.format(diff.pull()), Sizes.format(diff.size())));
  }

  /** The counts, and the folders whose size changed most. */
  private void summarise(PrintWriter out) {
    Multiset<Object> kinds = HashMultiset.create();
    Map<String, LongSummaryStatistics> folders = new HashMap<>();
    long growth = 0;
    for (FileChange file : diff.files()) {
      kinds.add(file.kind());
      growth += file.sizeChange();
      List<String> parts = Splitter.on('/').splitToList(file.path());
      String folder =
          String.join("/", parts.subList(0, Math.min(parts.size() - 1, FOLDER_DEPTH + 1))) + "/";
      folders.computeIfAbsent(folder, any -> new LongSummaryStatistics()).accept(file.sizeChange());
    }
    out.print(
        "Summary\n  %d files added, %d removed and %d changed: %s\n  %d packages and %d settings differ\n"
            .formatted(
                kinds.count(ImageDiff.Kind.ADDED),
                kinds.count(ImageDiff.Kind.REMOVED),
                kinds.count(ImageDiff.Kind.CHANGED),
                signed(growth),
                diff.packages().size(),
                diff.configuration().size()));
    folders.entrySet().stream()
        .sorted(
            Comparator.<Map.Entry<String, LongSummaryStatistics>>comparingLong(
                    folder -> -Math.abs(folder.getValue().getSum()))
                .thenComparing(Map.Entry::getKey))
        .limit(FOLDERS_SHOWN)
        .forEach(
            folder ->
                out.print(
                    "  %s: %d files, %s\n"
                        .formatted(
                            Formats.printable(folder.getKey()),
                            folder.getValue().getCount(),
                            signed(folder.getValue().getSum()))));
  }

  private static String signed(long bytes) {
    return (bytes > 0 ? "+" : "") + Sizes.format(bytes);
  }

  /** Prints what {@link Json#pretty} gives, a file at a time. The files are its last array. */
  public void printJson(PrintWriter out) {
    String frame =
        Json.pretty(
            new ImageDiff(
                diff.identical(),
                diff.size(),
                diff.pull(),
                diff.configuration(),
                diff.layers(),
                diff.packages(),
                List.of()));
    int end = frame.lastIndexOf(']');
    out.print(frame.substring(0, end));
    String separator = "\n";
    for (FileChange file : diff.files()) {
      out.print((separator + Json.pretty(file)).replace("\n", "\n    "));
      separator = ",\n";
    }
    out.print((diff.files().isEmpty() ? "" : "\n  ") + frame.substring(end) + "\n");
  }

  private static <T> void section(
      PrintWriter out, String title, List<T> changes, Function<T, String> line) {
    if (!changes.isEmpty()) {
      out.print(title + " (" + changes.size() + ")\n");
      changes.forEach(change -> out.print("  " + Formats.printable(line.apply(change)) + "\n"));
    }
  }

  private static String line(Change change) {
    if (change.before() == null) {
      return "+ " + change.name() + ": " + change.after();
    }
    return change.after() == null
        ? "- " + change.name() + ": " + change.before()
        : "~ " + change.name() + ": " + change.before() + " -> " + change.after();
  }

  private static String line(FileChange file) {
    String sign =
        switch (file.kind()) {
          case ADDED -> "+";
          case REMOVED -> "-";
          case CHANGED -> "~";
        };
    String aspects = file.aspects().stream().map(DiffReport::aspect).collect(joining(", "));
    String growth = file.sizeChange() == 0 ? "" : signed(file.sizeChange());
    String details = (aspects + " " + growth).strip();
    return (sign + " " + file.path() + " [" + file.layer() + "] " + details).strip();
  }

  private static String aspect(Change change) {
    return change.name().equals("content")
        ? "content"
        : change.name() + " " + change.before() + " -> " + change.after();
  }
}
