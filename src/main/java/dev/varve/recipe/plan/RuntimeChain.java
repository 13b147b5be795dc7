package dev.varve.recipe.plan;

import com.google.common.collect.Sets;
import dev.varve.recipe.Action;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Work;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Slims an image to its runtime parts. Packages cannot be filtered file by file without the
 * database lying, so from the first package layer that slims, the chain is installed anew.
 */
final class RuntimeChain {
  private RuntimeChain() {}

  static List<NodeDraft> apply(List<NodeDraft> drafts) {
    List<NodeDraft> all = new ArrayList<>();
    Set<NodeDraft> replaced = new HashSet<>();
    NodeDraft top = null;
    for (NodeDraft draft : drafts) {
      all.add(draft);
      if (!draft.shipped) {
        continue;
      }
      boolean hasNoRuntimePart = !draft.hasRuntimePart();
      if (!draft.installs()) {
        draft.shipped = !hasNoRuntimePart;
        continue;
      }
      Packages packages = draft.layer.work().packages().orElseThrow();
      if (replaced.isEmpty() && !hasNoRuntimePart && packages.runtime().isEmpty()) {
        top = draft;
        continue;
      }
      draft.shipped = false;
      replaced.add(draft);
      if (!hasNoRuntimePart) {
        NodeDraft twin = twin(draft);
        twin.after.addAll(draft.after);
        draft.sees().stream()
            .filter(seen -> !seen.installs() && Collections.disjoint(seen.sees(), replaced))
            .forEach(twin.needs::add);
        if (top != null) {
          twin.needs.add(top);
        }
        all.add(twin);
        top = twin;
      }
    }
    return all;
  }

  /** The layer that does the work of another again, with its runtime packages. */
  static NodeDraft twin(NodeDraft draft) {
    Layer layer = draft.layer;
    Work work = layer.work();
    if (draft.installs()
        && (layer.hip().isPresent()
            || work.actions().stream().anyMatch(step -> !(step instanceof Action.Run)))) {
      throw draft.error(
          layer.name()
              + " both installs packages and compiles, and a runtime image would have to compile it again without its tools; move its packages to a layer of their own");
    }
    // Fewer packages leave less to exclude.
    Layer.Output whole = layer.output();
    Set<String> expected = Sets.difference(whole.userWritten(), Set.copyOf(whole.exclude()));
    Layer.Output output =
        new Layer.Output(whole.include(), whole.exclude(), whole.runtime(), List.of(), expected);
    NodeDraft twin =
        new NodeDraft(
            layer.as(
                layer.name() + Graph.RUNTIME_SUFFIX,
                work.again(work.packages().map(RuntimeChain::forRuntime)),
                output));
    twin.shipped = true;
    return twin;
  }

  private static Packages forRuntime(Packages packages) {
    return new Packages(
        packages.repositories(),
        packages.runtime().orElse(packages.install()),
        packages.unpack(),
        Optional.empty(),
        packages.suites(),
        new Packages.Preferences(
            packages.runtime().isPresent() ? List.of() : packages.preferences().optional(),
            packages.preferences().hold()));
  }
}
