package dev.varve.recipe.plan;

import dev.varve.recipe.Layer;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Work;
import java.util.List;
import java.util.Optional;

/**
 * A layer in the image's dependency graph.
 *
 * @param needs the layers that it waits for: those it names, is chained to or takes exports from
 * @param sees every layer in its container, lowest first
 * @param buildOnly those of them that are not there where it is used
 */
public record Node(
    Layer layer, boolean shipped, List<String> needs, List<String> sees, List<String> buildOnly) {
  public String name() {
    return layer.name();
  }

  public Work work() {
    return layer.work();
  }

  /** Whether it stands in for another layer in a runtime image. */
  public boolean isRuntimeTwin() {
    return name().endsWith(Graph.RUNTIME_SUFFIX);
  }

  /** Whether the layer runs anything besides a package manager. */
  public boolean runsScripts() {
    return !work().actions().isEmpty() || work().check().isPresent();
  }

  /** The folders of its cache mounts, but for ccache's. */
  public List<String> cacheFolders() {
    return layer.sandbox().caches().values().stream().sorted().toList();
  }

  /** Whether the layer asks for things by name, which a lock file pins to files. */
  public boolean resolvesNames() {
    return installsPackages() || !work().debianSources().isEmpty();
  }

  /** Whether any package manager has work in it. */
  public boolean installsPackages() {
    return packages().isPresent() || work().conda().isPresent() || work().pip().isPresent();
  }

  /** The package manager's work, unless the layer only declares its place in the chain. */
  public Optional<Packages> packages() {
    return work().packages().filter(packages -> !isDeclarationOnly(packages));
  }

  private static boolean isDeclarationOnly(Packages packages) {
    return packages.install().isEmpty()
        && packages.unpack().isEmpty()
        && packages.repositories().isEmpty()
        && packages.suites().isEmpty();
  }
}
