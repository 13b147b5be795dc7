package dev.varve.step;

import dev.varve.cache.LayerResult;
import dev.varve.plan.Key;
import dev.varve.plan.Node;
import dev.varve.recipe.Pin;
import dev.varve.recipe.Source;
import dev.varve.source.SourceTree;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;

/**
 * A layer whose needs are built, so that its key is known.
 *
 * @param unpinned its key without what the lock says
 * @param pins what the lock says, if it has a current entry for the layer
 * @param below the layers in its container, lowest first
 * @param sources its sources, but for Debian's, which must be resolved first
 * @param patches as they were when the key was made
 */
public record Task(
    Node node,
    Key unpinned,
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

  /** Whether its step may run a compiler: in its script, or in pip, for what is not a wheel. */
  public boolean mayCompile() {
    boolean onlyWheels =
        pins.isPresent()
            && pins.get().stream()
                .allMatch(pin -> pin.kind() != Pin.Kind.PIP || pin.file().endsWith(".whl"));
    return !node.work().steps().isEmpty() || (node.work().pip().isPresent() && !onlyWheels);
  }
}
