package dev.varve.cli.report;

import static dev.varve.cli.report.Formats.size;

import com.google.common.base.Ascii;
import dev.varve.Sizes;
import dev.varve.inspect.Inspection;
import dev.varve.inspect.Inspection.Library;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** An inspection as tables, the long ones cut to their {@code top} rows. */
public record InspectReport(Inspection image, int top) {
  public String text() {
    return "%s%n%s in %d files, %s compressed; %s belongs to no package%n"
            .formatted(
                image.digest(),
                Sizes.format(image.size()),
                image.files(),
                Sizes.format(image.compressedSize()),
                Sizes.format(image.unpackagedSize()))
        + layers()
        + targets()
        + table(
            List.of("PACKAGE", "VERSION", "TYPE", "SIZE"),
            image.packages(),
            top,
            one -> List.of(one.name(), one.version(), one.type(), size(one.size())))
        + table(
            List.of("SIZE", "LAYER", "LARGEST FILES"),
            image.largestFiles().stream().limit(top).toList(),
            top,
            file -> List.of(size(file.size()), file.layer(), file.path()))
        + libraries();
  }

  private String layers() {
    return table(
        List.of("LAYER", "SIZE", "COMPRESSED", "HIDDEN LATER", "BLOBS", "MADE FROM"),
        image.layers(),
        Integer.MAX_VALUE,
        layer ->
            List.of(
                layer.name(),
                size(layer.size()),
                size(layer.compressedSize()),
                size(layer.hiddenSize()),
                String.valueOf(layer.blobs()),
                layer.origin().isEmpty()
                    ? String.join(", ", layer.needs())
                    : Ascii.truncate(layer.origin().replaceAll("\\s+", " "), 60, "...")));
  }

  private String targets() {
    return table(
        List.of("TARGET", "KERNEL FILES", "INSIDE LIBRARIES", "SLIM TO IT SAVES"),
        image.targets(),
        Integer.MAX_VALUE,
        gpu ->
            List.of(
                gpu.target(),
                size(gpu.kernelFiles()),
                size(gpu.embedded()),
                size(gpu.slimSaves())));
  }

  private String libraries() {
    List<String> processors =
        image.targets().stream()
            .filter(target -> target.embedded() > 0)
            .map(Inspection.TargetSize::target)
            .toList();
    return table(
        Stream.concat(processors.stream(), Stream.of("DEVICE CODE IN")).toList(),
        image.libraries(),
        top,
        library -> row(library, processors));
  }

  private static List<String> row(Library library, List<String> processors) {
    String unknown = library.unknown() == null ? "" : " (unknown: " + library.unknown() + ")";
    Stream<String> marks = processors.stream().map(processor -> mark(library, processor));
    return Stream.concat(marks, Stream.of(library.path() + unknown)).toList();
  }

  private static String mark(Library library, String processor) {
    List<String> built =
        library.targets().stream()
            .filter(target -> target.split(":", 2)[0].equals(processor))
            .toList();
    if (built.isEmpty()) {
      return library.unknown() == null ? "-" : "?";
    }
    long bytes = built.stream().mapToLong(target -> library.bytes().getOrDefault(target, 0L)).sum();
    return Sizes.format(bytes) + (library.partial().containsAll(built) ? " (part)" : "");
  }

  private static <T> String table(
      List<String> headings, List<T> items, int most, Function<T, List<String>> cells) {
    if (items.isEmpty()) {
      return "";
    }
    List<List<String>> rows = new ArrayList<>(List.of(headings));
    items.stream().limit(most).map(cells).forEach(rows::add);
    String rest = items.size() > most ? "and %d more%n".formatted(items.size() - most) : "";
    return "\n" + Formats.table(rows) + rest;
  }
}
