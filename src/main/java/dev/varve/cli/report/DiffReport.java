package dev.varve.cli.report;

import static java.util.stream.Collectors.joining;

import dev.varve.Sizes;
import dev.varve.format.oci.Json;
import dev.varve.inspect.ImageDiff;
import dev.varve.inspect.ImageDiff.Change;
import dev.varve.inspect.ImageDiff.FileChange;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.function.Function;

/** The differences between two images, one a line: + added, - removed, ~ changed. */
public record DiffReport(ImageDiff diff) {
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
    section(out, "Configuration", diff.configuration(), DiffReport::line);
    section(out, "Layers", diff.layers(), DiffReport::line);
    section(out, "Packages", diff.packages(), DiffReport::line);
    section(out, "Files", diff.files(), DiffReport::line);
    if (diff.files().isEmpty() && !diff.layers().isEmpty()) {
      out.print(
          "No file differs. The layers differ only in times, in order, in how they are split,"
              + " or in files that later layers hide.\n");
    }
  }

  /** Prints what {@link Json#pretty} gives, a file at a time. The files are its last array. */
  public void printJson(PrintWriter out) {
    String frame =
        Json.pretty(
            new ImageDiff(
                diff.identical(), diff.configuration(), diff.layers(), diff.packages(), List.of()));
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
    String growth =
        file.sizeChange() == 0
            ? ""
            : (file.sizeChange() > 0 ? "+" : "") + Sizes.format(file.sizeChange());
    String details = (aspects + " " + growth).strip();
    return (sign + " " + file.path() + " [" + file.layer() + "] " + details).strip();
  }

  private static String aspect(Change change) {
    return change.name().equals("content")
        ? "content"
        : change.name() + " " + change.before() + " -> " + change.after();
  }
}
