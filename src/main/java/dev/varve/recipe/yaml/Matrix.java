package dev.varve.recipe.yaml;

import static java.util.stream.Collectors.joining;

import dev.varve.recipe.expr.Origin;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.expr.Value;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Expands an image file's build matrix into cells, one for each combination of values. */
final class Matrix {
  static final String TARGETS = "targets";

  /** GitHub Actions starts no more jobs from one matrix either. */
  private static final int MOST_CELLS = 256;

  /** One value of each axis. A file without a matrix has one cell, with no values and no name. */
  record Cell(Table values) {
    /** Fit for a tag and for a file's name. */
    String name() {
      return values.entries().values().stream()
          .map(value -> value.single().text().replaceAll("[^A-Za-z0-9._-]+", "_"))
          .collect(joining("-"));
    }

    Table parameters() {
      return values.without(TARGETS);
    }

    /** The declared parameters, and before them each axis that is not one. */
    Table declaring(Table declared) {
      Map<String, Value> all = new LinkedHashMap<>();
      parameters().entries().forEach((axis, value) -> all.put(axis, Table.empty(value.origin())));
      all.keySet().removeAll(declared.entries().keySet());
      all.putAll(declared.entries());
      return new Table(all, declared.origin());
    }

    private Cell with(String axis, Scalar value) {
      Map<String, Value> more = new LinkedHashMap<>(values.entries());
      more.put(axis, value);
      return new Cell(new Table(more, values.origin()));
    }
  }

  private Matrix() {}

  /** The cells, in the order written. An axis that the command line sets has just that value. */
  static List<Cell> cells(Table matrix, Overrides overrides) {
    Map<String, Scalar> fixed = new HashMap<>();
    overrides.sets().stream()
        .map(Assignment::parse)
        .filter(set -> set.layer().isEmpty())
        .forEach(set -> fixed.put(set.parameter(), set.value()));
    Origin option = Origin.ofOption("--targets");
    overrides.targets().ifPresent(targets -> fixed.put(TARGETS, new Scalar(targets, option)));

    List<Cell> cells = List.of(new Cell(Table.empty(matrix.origin())));
    for (String axis : matrix.entries().keySet()) {
      List<Scalar> values = fixed.containsKey(axis) ? List.of(fixed.get(axis)) : matrix.texts(axis);
      if (values.isEmpty()) {
        throw matrix.error("the axis '" + axis + "' has no value; list some, or remove it");
      }
      if ((long) cells.size() * values.size() > MOST_CELLS) {
        throw matrix.error(
            "the matrix has more than " + MOST_CELLS + " cells; split it over several image files");
      }
      cells =
          cells.stream()
              .flatMap(cell -> values.stream().map(value -> cell.with(axis, value)))
              .toList();
    }
    Set<String> names = new HashSet<>();
    for (Cell cell : cells) {
      if (!names.add(cell.name())) {
        throw matrix.error(
            "two cells of the matrix would both be called '%s'; list each value once"
                .formatted(cell.name()));
      }
    }
    return cells;
  }
}
