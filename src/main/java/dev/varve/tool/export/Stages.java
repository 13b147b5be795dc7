package dev.varve.tool.export;

import dev.varve.recipe.Layer;
import dev.varve.recipe.plan.Graph;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.source.LayerSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Lays a graph of layers out as the stages of a Dockerfile.
 *
 * <p>A stage can have one parent only, and keeps whatever was copied into it. So a layer is either
 * built upon, if its stage is the same wherever it is used and holds nothing else, or else sets its
 * changes aside for other stages to copy.
 */
final class Stages {
  static final String BASE = "base";

  private final Graph graph;
  private final List<String> shipped;

  Stages(Graph graph) {
    this.graph = graph;
    this.shipped = graph.shipped().stream().map(Node::name).toList();
  }

  /** The name of a layer's stage and folder. The number keeps apart names that flatten alike. */
  String id(Node node) {
    String plain =
        node.name().toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-").replaceAll("^-|-$", "");
    return "layer" + (graph.nodes().indexOf(node) + 1) + "-" + plain;
  }

  /** Whether other stages copy this layer's changes, rather than start from its stage. */
  boolean isCopied(Node node) {
    Layer layer = node.layer();
    return !node.work().sources().isEmpty()
        || node.work().check().isPresent()
        || !layer.output().exclude().isEmpty()
        || !layer.output().export().isEmpty()
        || !layer.sandbox().caches().isEmpty()
        || Stream.concat(graph.nodes().stream().map(Node::sees), Stream.of(shipped))
            .filter(stack -> stack.contains(node.name()))
            .anyMatch(stack -> !stack.subList(0, stack.indexOf(node.name())).equals(node.sees()));
  }

  /** The stage that makes a layer. {@code credentials} are the secrets that its URLs need. */
  String of(Node node, List<String> credentials) {
    String secrets =
        Stream.concat(node.layer().sandbox().secrets().stream(), credentials.stream())
            .map(name -> "--mount=type=secret,id=" + name + ",required=true ")
            .collect(Collectors.joining());
    String script = credentials.isEmpty() ? "/varve/layer.sh" : "/varve/credentials.sh";
    List<String> command = new ArrayList<>(List.of("/bin/bash", script));
    command.addAll(credentials);
    return stack(node.sees(), id(node))
        + taken(node)
        + "COPY varve/ /varve/\n"
        + "COPY %s/ /varve/\nRUN %s".formatted(id(node), secrets)
        + command.stream().collect(Collectors.joining("\", \"", "[\"", "\"]\n"));
  }

  /** Brings in the exports that a layer has among its sources. */
  private String taken(Node node) {
    StringBuilder text = new StringBuilder();
    for (LayerSource source : node.work().layerSources()) {
      for (String layer : source.layers()) {
        text.append(
            "COPY --from=%s /varve/exports/ %s/\n"
                .formatted(
                    id(graph.node(layer)),
                    LayerScript.exportsFolder(node.work().sources().indexOf(source))));
      }
    }
    return text.toString();
  }

  /** The stage that holds what layers export, if any does. */
  Optional<String> exports() {
    return graph.nodes().stream()
        .filter(node -> !node.layer().output().export().isEmpty())
        .map(node -> "COPY --from=" + id(node) + " /varve/exports/ /\n")
        .reduce(String::concat)
        .map(copies -> "FROM scratch AS exports\n" + copies);
  }

  /** The last stage, less its settings. */
  String image(boolean hasAccounts) {
    boolean copies = graph.shipped().stream().anyMatch(this::isCopied);
    String script = hasAccounts ? "accounts" : "finish";
    return stack(shipped, "image")
        + (copies || hasAccounts
            ? "COPY varve/ /varve/\nRUN [\"/bin/bash\", \"/varve/%s.sh\"]\n".formatted(script)
            : "");
  }

  private String stack(List<String> layers, String name) {
    String parent = BASE;
    List<String> copied = new ArrayList<>();
    for (String layer : layers) {
      Node node = graph.node(layer);
      if (isCopied(node)) {
        copied.add(id(node));
      } else {
        parent = id(node);
        copied.clear();
      }
    }
    StringBuilder text = new StringBuilder("FROM " + parent + " AS " + name + "\n");
    for (String stage : copied) {
      text.append(
          """
          COPY --from=%1$s /varve/removals/ /varve/
          RUN ["/bin/bash", "/varve/remove.sh"]
          COPY --from=%1$s /varve/changes/ /
          """
              .formatted(stage));
    }
    return text.toString();
  }
}
