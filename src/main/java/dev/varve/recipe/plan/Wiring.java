package dev.varve.recipe.plan;

import com.google.common.collect.Sets;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Work;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Builds the dependency graph from the needs that layers declare. Package installs share one
 * database, so they are chained, and build-only ones branch off above the part of the chain that
 * their users see.
 */
final class Wiring {
  private final Map<String, NodeDraft> byName = new LinkedHashMap<>();

  private Wiring(List<Layer> layers) {
    layers.forEach(layer -> byName.put(layer.name(), new NodeDraft(layer)));
  }

  static List<NodeDraft> of(List<Layer> layers) {
    Wiring wiring = new Wiring(layers);
    List<NodeDraft> drafts = new ArrayList<>(wiring.byName.values());
    wiring.decideWhatShips(drafts);
    wiring.connect(drafts);
    chain(drafts.stream().filter(draft -> draft.shipped && draft.installs()).toList());
    branchBuildOnlyLayers(drafts);
    for (NodeDraft draft : List.copyOf(drafts)) {
      branchBuildPackages(draft).ifPresent(drafts::add);
      refuseMixedDatabase(draft);
    }
    drafts.forEach(draft -> draft.buildOnly = !draft.shipped);
    return drafts;
  }

  private List<NodeDraft> named(NodeDraft user, List<String> names) {
    List<NodeDraft> found = new ArrayList<>();
    for (String name : names) {
      NodeDraft need = byName.get(name);
      if (need == null) {
        throw user.error(user.name() + " needs '" + name + "', which is not a layer of this image");
      }
      found.add(need);
    }
    return found;
  }

  private void decideWhatShips(List<NodeDraft> drafts) {
    Set<String> buildOnly = new HashSet<>();
    for (NodeDraft draft : drafts) {
      buildOnly.addAll(draft.layer.needs().buildOnly());
      draft.layer.work().layerSources().forEach(source -> buildOnly.addAll(source.layers()));
    }
    for (NodeDraft draft : drafts) {
      if (draft.layer.needs().ship().orElse(!buildOnly.contains(draft.name()))) {
        ship(draft);
      }
    }
  }

  private void ship(NodeDraft draft) {
    if (draft.shipped) {
      return;
    }
    draft.shipped = true;
    for (NodeDraft need : named(draft, draft.layer.needs().layers().orElse(List.of()))) {
      if (!need.layer.needs().ship().orElse(true)) {
        throw draft.error(
            "%s ships and needs %s, which says 'ship: false'; name it under build-needs instead"
                .formatted(draft.name(), need.name()));
      }
      ship(need);
    }
  }

  private void connect(List<NodeDraft> drafts) {
    List<NodeDraft> above = new ArrayList<>();
    for (NodeDraft draft : drafts) {
      Layer.Needs declared = draft.layer.needs();
      draft.needs.addAll(declared.layers().map(names -> named(draft, names)).orElse(above));
      draft.buildNeeds.addAll(named(draft, declared.buildOnly()));
      draft
          .layer
          .work()
          .layerSources()
          .forEach(source -> draft.after.addAll(named(draft, source.layers())));
      if (draft.shipped) {
        above.add(draft);
      }
    }
  }

  private static void chain(List<NodeDraft> links) {
    for (int i = 1; i < links.size(); i++) {
      links.get(i).needs.add(links.get(i - 1));
    }
  }

  /**
   * Build-only installs share a branch if some layer sees them together, and otherwise stand apart.
   */
  private static void branchBuildOnlyLayers(List<NodeDraft> drafts) {
    List<Set<NodeDraft>> groups = new ArrayList<>();
    for (NodeDraft draft : drafts) {
      Set<NodeDraft> seen = draft.sees();
      Set<NodeDraft> own = Set.copyOf(Sets.filter(seen, need -> need.installs() && !need.shipped));
      if (!own.isEmpty()) {
        refuseMixedDatabase(draft);
        List<Set<NodeDraft>> touched =
            groups.stream().filter(group -> !Collections.disjoint(group, own)).toList();
        touched.forEach(seen::addAll);
        groups.removeAll(touched);
        groups.add(seen);
      }
    }
    for (Set<NodeDraft> group : groups) {
      List<NodeDraft> seen =
          drafts.stream().filter(group::contains).filter(NodeDraft::installs).toList();
      List<NodeDraft> branch = new ArrayList<>();
      seen.stream()
          .filter(draft -> draft.shipped)
          .reduce((lower, upper) -> upper)
          .ifPresent(branch::add);
      seen.stream().filter(draft -> !draft.shipped).forEach(branch::add);
      chain(branch);
    }
  }

  private static Optional<NodeDraft> branchBuildPackages(NodeDraft user) {
    List<String> names = user.layer.work().buildPackages();
    if (names.isEmpty()) {
      return Optional.empty();
    }
    NodeDraft branch =
        new NodeDraft(
            Layer.ofVarve(
                user.name() + Graph.BUILD_SUFFIX,
                user.layer.position(),
                /* ships= */ false,
                Work.only(
                    Optional.of(new Packages(List.of(), names, List.of(), Optional.empty())),
                    List.of()),
                Layer.Output.ALL));
    user.sees().stream().filter(NodeDraft::installs).forEach(branch.needs::add);
    user.buildNeeds.add(branch);
    return Optional.of(branch);
  }

  private static void refuseMixedDatabase(NodeDraft draft) {
    if (!draft.shipped || !draft.installs()) {
      return;
    }
    for (NodeDraft seen : draft.sees()) {
      if (seen.installs() && !seen.shipped) {
        throw draft.error(
            "%s installs packages on top of the build-only packages of %s, so the image's package database would list packages that are not there; move its packages to a layer of their own"
                .formatted(draft.name(), seen.name()));
      }
    }
  }
}
