package dev.varve.builder.step;

import dev.varve.input.source.SourceTree;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Pin;
import dev.varve.recipe.Source;
import dev.varve.recipe.Work;
import dev.varve.recipe.plan.Key;
import dev.varve.recipe.plan.Node;
import dev.varve.recipe.plan.Script;
import dev.varve.storage.cache.LayerResult;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.stream.Stream;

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

  /**
   * The keys under which its layer is cached, given one of them. A parameter may only name what a
   * runtime image installs. So a layer that has such a list, and no script to read its parameters,
   * is also kept under a key without them.
   */
  List<Key> aliases(Key key) {
    Work work = node.work();
    boolean onlyPackages =
        work.steps().isEmpty()
            && work.pip().isEmpty()
            && work.packages().flatMap(Packages::runtime).isPresent();
    boolean unread = onlyPackages && !Script.of(node.layer()).check().contains("PARAM_");
    return Stream.of(key, unread ? key.withoutParameters() : key).distinct().toList();
  }

  /** The task of staging its inputs on top of its finished layer, unless that spares no install. */
  Optional<Task> above(LayerResult finished) {
    Work rest = node.work().withoutInstalls();
    if (rest.equals(node.work())) {
      return Optional.empty();
    }
    List<Pin> staged =
        finished.record().pins().stream()
            .filter(
                pin ->
                    switch (pin.kind()) {
                      case DEB, RPM -> false;
                      case KEY -> rest.packages().isPresent();
                      default -> !pin.isPython() || rest.pip().isPresent();
                    })
            .toList();
    return Optional.of(
        new Task(
            new Node(node.layer().withWork(rest), node.shipped(), node.needs(), node.sees()),
            unpinned,
            Optional.of(staged),
            Stream.concat(below.stream(), Stream.of(finished)).toList(),
            environment,
            sources,
            patches));
  }

  /** This task, under the same key, with no cache mount but ccache's. */
  Task withoutCaches() {
    Node plain = new Node(node.layer().withoutCaches(), node.shipped(), node.needs(), node.sees());
    return new Task(plain, unpinned, pins, below, environment, sources, patches);
  }

  /** Whether its step may run a compiler: in its script, or in pip, for what is not a wheel. */
  public boolean mayCompile() {
    boolean onlyWheels =
        pins.isPresent()
            && pins.get().stream().allMatch(pin -> !pin.isPython() || pin.file().endsWith(".whl"));
    return !node.work().steps().isEmpty() || (node.work().pip().isPresent() && !onlyWheels);
  }
}
