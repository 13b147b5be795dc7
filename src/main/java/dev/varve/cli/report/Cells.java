package dev.varve.cli.report;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.format.oci.Json;
import java.util.List;
import java.util.function.Function;

/** The JSON of a command that may have worked on several cells of a matrix. */
public final class Cells {
  private Cells() {}

  /** The first image at the top, as without a matrix, and with one every image in a list too. */
  public static <T> String json(
      List<T> reports, Function<T, String> cell, Function<T, ObjectNode> json) {
    ObjectNode root = json.apply(reports.get(0));
    if (!cell.apply(reports.get(0)).isEmpty()) {
      ArrayNode images = root.putArray("images");
      reports.forEach(report -> images.add(json.apply(report).put("cell", cell.apply(report))));
    }
    return Json.pretty(root) + "\n";
  }
}
