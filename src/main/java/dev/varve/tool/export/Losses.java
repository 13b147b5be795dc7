package dev.varve.tool.export;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.InputException;
import dev.varve.builder.pipeline.OpenRecipe;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.plan.Graph;
import dev.varve.recipe.plan.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Finds the features of a recipe that an exported Dockerfile does not support. */
final class Losses {
  private static final Pattern STARS_WITHIN_NAME = Pattern.compile("[^/]\\*\\*|\\*\\*[^/]");

  private Losses() {}

  /** Returns warnings, and refuses a recipe whose Dockerfile could not build. */
  static List<String> of(OpenRecipe open, Graph graph) {
    Recipe recipe = open.recipe();
    List<String> losses = new ArrayList<>();
    JsonNode settings = open.base().config().settings();

    if (open.baseName().isPresent()
        && !(settings.path("Volumes").isEmpty() && settings.path("OnBuild").isEmpty())) {
      losses.add("Docker applies the base's VOLUME and ONBUILD to the steps, which Varve does not");
    }
    if (!recipe.targets().isEmpty()) {
      losses.add(
          "the targets reach the compilers, but libraries keep their kernel files for other GPUs");
    }
    if (recipe.slim()) {
      losses.add("libraries keep their code for other GPUs; 'varve slim' cuts it from the image");
    }
    if (!recipe.tests().isEmpty()) {
      losses.add(
          "the image's tests do not run; 'varve test IMAGE -- COMMAND' runs one in any image");
    }
    graph.nodes().forEach(node -> of(node, loss -> losses.add(node.name() + ": " + loss)));
    return losses;
  }

  private static void of(Node node, Consumer<String> losses) {
    Layer layer = node.layer();
    if (!layer.sandbox().devices().isEmpty()) {
      throw refusal(
          node,
          String.join(", ", layer.sandbox().devices())
              + ", and 'docker build' gives a step no device");
    }
    if (!layer.sandbox().simulatedGpus().isEmpty()) {
      throw refusal(node, "a simulated GPU, which 'docker build' does not have");
    }
    if (!layer.output().include().isEmpty()) {
      throw refusal(node, "'include', for which a Dockerfile has no counterpart");
    }
    if (layer.hip().isPresent()) {
      losses.accept(
          "its device code is not checked against the targets; 'varve verify' does that for the image");
    }
    if (layer.sandbox().ccache() || !layer.sandbox().caches().isEmpty()) {
      losses.accept("its caches start empty in every build");
    }
    for (String secret : layer.sandbox().secrets()) {
      losses.accept(
          "it needs BuildKit and '--secret id=%s,src=FILE', and nothing checks that the secret stays out of the image"
              .formatted(secret));
    }
    for (String pattern : layer.output().exclude()) {
      if (STARS_WITHIN_NAME.matcher(pattern).find()) {
        losses.accept(
            "in the exclude '%s', ** will not cross folders; write it between slashes"
                .formatted(pattern));
      }
    }
  }

  private static InputException refusal(Node node, String what) {
    return node.layer()
        .position()
        .error("%s uses %s; export the image without this layer".formatted(node.name(), what));
  }
}
