package dev.varve.cli.report;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.Sizes;
import dev.varve.builder.pipeline.Slimmer;
import dev.varve.builder.slim.Saving;
import dev.varve.format.oci.Json;
import java.util.ArrayList;
import java.util.List;

/** What {@code varve slim} made for one list of GPUs. */
public record SlimReport(Slimmer.Result result) {
  /** The savings as a table, with their sum. */
  public String table() {
    List<List<String>> rows =
        new ArrayList<>(
            List.of(List.of("BEFORE", "AFTER", "SAVED", "LIBRARY, OR OTHER GPUS' KERNEL FILES")));
    for (Saving one : result.savings()) {
      if (one.saved() > 0) {
        rows.add(
            List.of(
                Formats.size(one.before()),
                Formats.size(one.after()),
                Formats.size(one.saved()),
                one.path()));
      }
    }
    return rows.size() == 1
        ? "Nothing would get smaller for " + result.targets() + ".\n"
        : Formats.table(rows)
            + "Saved for %s: %s\n"
                .formatted(result.targets(), Sizes.format(Saving.total(result.savings())));
  }

  public ObjectNode json() {
    ObjectNode json = Json.object().put("saved", Saving.total(result.savings()));
    json.set("targets", Json.tree(result.targets()));
    json.put("digest", result.digest() == null ? null : result.digest().toString());
    json.set("outputs", Json.tree(result.outputs()));
    return json.set("savings", Json.tree(result.savings()));
  }
}
