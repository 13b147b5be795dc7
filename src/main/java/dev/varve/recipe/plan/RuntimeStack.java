package dev.varve.recipe.plan;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Work;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Lays a runtime image out on a base of its own. What only installs or copies is done again there.
 * What a script or a compiler made is taken as it was built.
 */
final class RuntimeStack {
  private final Map<String, NodeDraft> built;
  private final boolean canInstall;
  private final Map<String, NodeDraft> shipped = new HashMap<>();

  private RuntimeStack(List<NodeDraft> built, boolean canInstall) {
    this.built = Maps.uniqueIndex(built, NodeDraft::name);
    this.canInstall = canInstall;
  }

  /**
   * Returns the drafts of both bases.
   *
   * @param built the recipe for the system of the build's base
   * @param wanted the recipe for that of the runtime base
   * @param canInstall whether that has a package manager
   */
  static List<NodeDraft> of(List<NodeDraft> built, List<NodeDraft> wanted, boolean canInstall) {
    RuntimeStack stack = new RuntimeStack(built, canInstall);
    List<NodeDraft> kept =
        wanted.stream().filter(draft -> draft.shipped && draft.hasRuntimePart()).toList();
    kept.forEach(draft -> stack.shipped.put(draft.name(), stack.counterpart(draft)));
    kept.forEach(stack::connect);
    List<NodeDraft> ships =
        kept.stream().map(draft -> requireNonNull(stack.shipped.get(draft.name()))).toList();
    built.forEach(draft -> draft.shipped = ships.contains(draft));
    return Stream.concat(ships.stream(), built.stream()).distinct().toList();
  }

  private NodeDraft counterpart(NodeDraft draft) {
    NodeDraft original = built.get(draft.name());
    if (draft.installs() && !canInstall) {
      return lending(draft);
    }
    return original == null || draft.installs() || onlyPlacesFiles(draft)
        ? RuntimeChain.twin(draft)
        : original;
  }

  private boolean onlyPlacesFiles(NodeDraft draft) {
    Work work = draft.layer.work();
    return work.actions().isEmpty()
        && draft.buildNeeds.isEmpty()
        && (work.pip().isPresent()
            ? canInstall
            : work.conda().isEmpty() && !work.files().isEmpty());
  }

  /** Its settings ship, and its files join those that the build's base lends. */
  private NodeDraft lending(NodeDraft draft) {
    Layer layer = draft.layer;
    if (layer.output().runtime().isEmpty()) {
      throw draft.error(
          layer.name()
              + " cannot be installed on the runtime base, which has neither apt nor dnf; give it 'runtime: needed', patterns of the files to keep, or 'runtime: []'");
    }
    NodeDraft settings =
        new NodeDraft(
            layer
                .withoutCaches()
                .as(layer.name() + Graph.RUNTIME_SUFFIX, Work.NONE, Layer.Output.ALL));
    settings.shipped = true;
    requireNonNull(built.get(layer.name())).lends = true;
    return settings;
  }

  private void connect(NodeDraft draft) {
    NodeDraft own = requireNonNull(shipped.get(draft.name()));
    List<NodeDraft> below =
        draft.sees().stream()
            .map(seen -> shipped.get(seen.name()))
            .filter(Objects::nonNull)
            .toList();
    if (own.equals(built.get(draft.name()))) {
      // That keeps the order of the stack.
      own.after.addAll(below);
      return;
    }
    own.seesOnlyNeeds = true;
    own.needs.addAll(below);
    for (NodeDraft exporting : draft.after) {
      own.after.add(
          Optional.ofNullable(built.get(exporting.name()))
              .orElseThrow(
                  () ->
                      draft.error(
                          "%s takes the exports of %s, which its condition leaves out on the build's base"
                              .formatted(draft.name(), exporting.name()))));
    }
  }
}
