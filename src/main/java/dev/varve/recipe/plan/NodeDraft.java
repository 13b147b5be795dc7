package dev.varve.recipe.plan;

import dev.varve.InputException;
import dev.varve.recipe.Layer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A mutable node of the dependency graph, used while the graph is built. */
final class NodeDraft {
  final Layer layer;
  final Set<NodeDraft> needs = new LinkedHashSet<>();
  final Set<NodeDraft> buildNeeds = new LinkedHashSet<>();
  boolean shipped;

  /** Whether it is left out of the whole image, and not only of the runtime one. */
  boolean buildOnly;

  NodeDraft(Layer layer) {
    this.layer = layer;
  }

  String name() {
    return layer.name();
  }

  InputException error(String message) {
    return layer.position().error(message);
  }

  /** Whether the layer writes the package database. */
  boolean installs() {
    return installs(layer);
  }

  static boolean installs(Layer layer) {
    return layer
        .work()
        .packages()
        .filter(packages -> !packages.install().isEmpty() || packages.unpack().isEmpty())
        .isPresent();
  }

  List<NodeDraft> edges() {
    return Stream.concat(needs.stream(), buildNeeds.stream()).distinct().toList();
  }

  /** The layers in this one's container. What its needs used only to build is not among them. */
  Set<NodeDraft> sees() {
    Set<NodeDraft> seen = new LinkedHashSet<>();
    Deque<NodeDraft> open = new ArrayDeque<>(edges());
    while (!open.isEmpty()) {
      NodeDraft next = open.remove();
      if (seen.add(next)) {
        open.addAll(next.needs);
      }
    }
    return seen;
  }
}
