package dev.varve.recipe.plan;

import static java.util.stream.Collectors.joining;

import dev.varve.InputException;
import dev.varve.recipe.Layer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * An image's layers in the order they are stacked: package layers first, so that the big layers
 * always have the same parents, then the rest as listed, and every layer after its needs.
 */
public final class Graph {
  /** Ends the name of the layer that holds another's build-only packages. */
  public static final String BUILD_SUFFIX = ":build";

  /** Ends the name of the layer that stands in for a package layer in a runtime image. */
  public static final String RUNTIME_SUFFIX = ":runtime";

  private final Map<String, Node> nodes = new LinkedHashMap<>();
  private final List<String> lenders = new ArrayList<>();

  private Graph(List<NodeDraft> drafts) {
    Set<NodeDraft> ordered = new LinkedHashSet<>();
    drafts.stream()
        .sorted(
            Comparator.comparing((NodeDraft draft) -> !draft.installs())
                .thenComparing(draft -> draft.installs() && !draft.shipped))
        .forEach(draft -> place(draft, ordered, new ArrayList<>()));
    for (NodeDraft draft : ordered) {
      Set<NodeDraft> seen = draft.sees();
      var needs = ordered.stream().filter(draft.edges()::contains).map(NodeDraft::name).toList();
      var sees = ordered.stream().filter(seen::contains).map(NodeDraft::name).toList();
      Predicate<NodeDraft> isLeftBehind =
          other ->
              other.buildOnly
                  && (!draft.buildOnly || other.name().equals(draft.name() + BUILD_SUFFIX));
      var buildOnly =
          ordered.stream().filter(isLeftBehind.and(seen::contains)).map(NodeDraft::name).toList();
      nodes.put(draft.name(), new Node(draft.layer, draft.shipped, needs, sees, buildOnly));
      if (draft.lends) {
        lenders.add(draft.name());
      }
    }
  }

  private Graph(Collection<Node> wired) {
    wired.forEach(node -> nodes.put(node.name(), node));
  }

  /** The graph of nodes that are in order, and know all that they need and see. */
  public static Graph ofNodes(Collection<Node> nodes) {
    return new Graph(nodes);
  }

  public static Graph of(List<Layer> layers) {
    return new Graph(Wiring.of(layers));
  }

  /** The graph of the image that ships only runtime parts. */
  public static Graph ofRuntime(List<Layer> layers) {
    return new Graph(RuntimeChain.apply(Wiring.of(layers)));
  }

  /**
   * The graph of that image on a runtime base.
   *
   * @param there the layers as they are for its system
   * @param canInstall whether it has a package manager
   */
  public static Graph ofRuntime(List<Layer> layers, List<Layer> there, boolean canInstall) {
    Graph graph = new Graph(RuntimeStack.of(Wiring.of(layers), Wiring.of(there), canInstall));
    // A layer of the build sees what it sees in the whole image, in that order, and so keeps its
    // key.
    for (Node whole : of(layers).nodes()) {
      Node node = graph.node(whole.name());
      graph.nodes.put(
          node.name(),
          new Node(node.layer(), node.shipped(), node.needs(), whole.sees(), whole.buildOnly()));
    }
    return graph;
  }

  /** The package layers that a runtime base cannot install, and takes files from instead. */
  public List<String> lenders() {
    return List.copyOf(lenders);
  }

  private static void place(NodeDraft draft, Set<NodeDraft> ordered, List<NodeDraft> path) {
    if (ordered.contains(draft)) {
      return;
    }
    if (path.contains(draft)) {
      String cycle =
          path.subList(path.indexOf(draft), path.size()).stream()
              .map(NodeDraft::name)
              .collect(joining(" -> "));
      throw draft.error(
          "these layers form a cycle: "
              + cycle
              + " -> "
              + draft.name()
              + "; remove one of the needs (a layer without 'needs' needs every layer above it, and a package layer needs the one before it)");
    }
    path.add(draft);
    draft.edges().forEach(need -> place(need, ordered, path));
    path.remove(path.size() - 1);
    ordered.add(draft);
  }

  public List<Node> nodes() {
    return List.copyOf(nodes.values());
  }

  public List<Node> shipped() {
    return nodes.values().stream().filter(Node::shipped).toList();
  }

  public boolean has(String name) {
    return nodes.containsKey(name);
  }

  public Node node(String name) {
    Node node = nodes.get(name);
    if (node == null) {
      throw new InputException(
          "the image has no layer '" + name + "'; it has " + String.join(", ", nodes.keySet()));
    }
    return node;
  }

  /** Whether a name means this layer: a repeated layer's name means every repeat. */
  public static boolean isCalled(String layer, String name) {
    return layer.equals(name) || layer.startsWith(name + "/");
  }

  /** The named layers and everything that must be built before them, in order. */
  public List<Node> upTo(List<String> names) {
    Set<Node> wanted = new HashSet<>();
    for (String name : names) {
      List<Node> called =
          nodes.values().stream().filter(node -> isCalled(node.name(), name)).toList();
      for (Node node : called.isEmpty() ? List.of(node(name)) : called) {
        wanted.add(node);
        wanted.addAll(before(node));
      }
    }
    return nodes.values().stream().filter(wanted::contains).toList();
  }

  /** Everything that must be built before {@code node}, in order. */
  public List<Node> before(Node node) {
    Set<String> wanted = new HashSet<>();
    Deque<String> open = new ArrayDeque<>(node.needs());
    while (!open.isEmpty()) {
      String name = open.remove();
      if (wanted.add(name)) {
        open.addAll(node(name).needs());
      }
    }
    return nodes.values().stream().filter(each -> wanted.contains(each.name())).toList();
  }

  /**
   * Whether {@code upper} was built on top of {@code lower}, or of what {@code lower} stands for.
   */
  public boolean sees(String upper, String lower) {
    return node(upper).sees().stream()
        .anyMatch(seen -> lower.equals(seen) || lower.equals(seen + RUNTIME_SUFFIX));
  }

  /**
   * A layer beside which {@code node} may not change the package database, if there is one. A layer
   * that declares packages is chained; any other must happen to lie in line with all the rest.
   */
  public Optional<String> offChainBeside(Node node) {
    if (NodeDraft.installs(node.layer()) || !node.shipped()) {
      return Optional.empty();
    }
    return nodes.values().stream()
        .filter(other -> !other.name().equals(node.name()))
        .filter(
            other ->
                sees(node.name(), other.name())
                    ? !other.shipped() && NodeDraft.installs(other.layer())
                    : other.shipped() && !sees(other.name(), node.name()))
        .map(Node::name)
        .findFirst();
  }
}
