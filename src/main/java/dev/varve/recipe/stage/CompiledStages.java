package dev.varve.recipe.stage;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.plan.Graph;
import java.util.List;

/**
 * The stages that a Dockerfile's target needs, as a graph of layers.
 *
 * @param image the root file system of the target
 * @param settings its run-time configuration, whole
 * @param author empty unless {@code MAINTAINER} names one
 * @param notices what Varve has set of its own accord
 */
public record CompiledStages(
    Recipe recipe,
    Graph graph,
    FileOrigin.Rootfs image,
    ObjectNode settings,
    String author,
    List<HistoryLine> history,
    List<String> notices) {
  /** An instruction of the image's history. {@code layer} is empty if it makes none. */
  public record HistoryLine(String text, String layer) {}

  /** All that its instructions read, once each. */
  public List<FileOrigin> origins() {
    return graph.nodes().stream()
        .flatMap(node -> StageStep.of(node).origins().stream())
        .distinct()
        .toList();
  }
}
