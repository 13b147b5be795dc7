package dev.varve.recipe.plan;

import com.google.common.collect.Sets;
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

  /** Those that it waits for without seeing them, as for their exports. */
  final Set<NodeDraft> after = new LinkedHashSet<>();

  /** Whether it sees its needs alone, and not theirs, which may lie on another base. */
  boolean seesOnlyNeeds;

  boolean shipped;

  /** Whether a runtime base takes files from it, in place of installing it. */
  boolean lends;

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

  boolean hasRuntimePart() {
    return layer.output().runtime().filter(List::isEmpty).isEmpty();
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
    return Stream.of(needs, buildNeeds, after).flatMap(Set::stream).distinct().toList();
  }

  /** The layers in this one's container. What its needs used only to build is not among them. */
  Set<NodeDraft> sees() {
    Set<NodeDraft> seen = new LinkedHashSet<>();
    Deque<NodeDraft> open = new ArrayDeque<>(Sets.union(needs, buildNeeds));
    while (!open.isEmpty()) {
      NodeDraft next = open.remove();
      if (seen.add(next) && !seesOnlyNeeds) {
        open.addAll(next.needs);
      }
    }
    return seen;
  }
}
