package dev.varve.builder.step;

import dev.varve.format.url.Url;
import dev.varve.input.resolve.ResolvedBase;
import dev.varve.input.source.SourceTree;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Os;
import dev.varve.recipe.Pin;
import dev.varve.recipe.plan.Key;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.plan.Script;
import dev.varve.recipe.source.Source;
import dev.varve.storage.cache.LayerResult;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;

/**
 * A layer whose needs are built, so that its key is known.
 *
 * @param system that of its base, once that is known
 * @param unpinned its key without what the lock says
 * @param ifOnlyWheels that key without the variables that could steer only a build by pip
 * @param pins what the lock says, if it has a current entry for the layer
 * @param below the layers in its container, lowest first
 * @param sources its sources, but for Debian's, which must be resolved first
 * @param patches as they were when the key was made
 */
public record Task(
    Node node,
    Operation operation,
    ResolvedBase base,
    Optional<Os> system,
    Key unpinned,
    Key ifOnlyWheels,
    Optional<List<Pin>> pins,
    List<LayerResult> below,
    SortedMap<String, String> environment,
    Map<Source, SourceTree> sources,
    List<byte[]> patches) {
  public String name() {
    return node.name();
  }

  public Key key() {
    return pins.map(unpinned::pinned).orElse(unpinned);
  }

  /** This task, under the same key, with another layer's work. */
  Task with(Layer layer, Optional<List<Pin>> pinned, List<LayerResult> layers) {
    Node other = new Node(layer, node.shipped(), node.needs(), node.sees(), node.buildOnly());
    return new Task(
        other,
        Operation.of(other),
        base,
        system,
        unpinned,
        ifOnlyWheels,
        pinned,
        layers,
        environment,
        sources,
        patches);
  }

  public boolean mayCompile() {
    return operation().mayCompile(pins);
  }

  /** The layers below it that are not there where it is used. */
  List<LayerResult> buildOnly() {
    return below.stream().filter(layer -> node.buildOnly().contains(layer.name())).toList();
  }

  /** Whether its step is told any secret or password. */
  boolean knowsSecrets() {
    String told = Script.of(node.layer()).whole() + " " + String.join(" ", environment.values());
    return !node.layer().sandbox().secrets().isEmpty() || !Url.findAll(told).isEmpty();
  }
}
