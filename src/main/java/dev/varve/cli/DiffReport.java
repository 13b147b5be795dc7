package dev.varve.cli;

import static java.util.stream.Collectors.joining;

import dev.varve.Sizes;
import dev.varve.inspect.ImageDiff;
import dev.varve.inspect.ImageDiff.Change;
import dev.varve.inspect.ImageDiff.FileChange;
import java.util.List;
import java.util.function.Function;

/** The differences between two images, one a line: + added, - removed, ~ changed. */
record DiffReport(ImageDiff diff) {

  String text() {
    if (diff.identical()) {
      return "The images are identical.\n";
    }
    String unseen =
        diff.files().isEmpty() && !diff.layers().isEmpty()
            ? "No file differs. The layers differ only in times, in order, in how they are split,"
                + " or in files that later layers hide.\n"
            : "";
    return Text.printable(
        section("Configuration", diff.configuration(), DiffReport::line)
            + section("Layers", diff.layers(), DiffReport::line)
            + section("Packages", diff.packages(), DiffReport::line)
            + section("Files", diff.files(), DiffReport::line)
            + unseen);
  }

  private static <T> String section(String title, List<T> changes, Function<T, String> line) {
    return changes.isEmpty()
        ? ""
        : changes.stream()
            .map(line)
            .collect(joining("\n  ", title + " (" + changes.size() + ")\n  ", "\n"));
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
    return "%s %s [%s] %s"
        .formatted(sign, file.path(), file.layer(), (aspects + " " + growth).strip())
        .strip();
  }

  private static String aspect(Change change) {
    return change.name().equals("content")
        ? "content"
        : change.name() + " " + change.before() + " -> " + change.after();
  }
}
