package dev.varve.recipe.plan;

import dev.varve.recipe.Layer;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Work;
import java.util.List;
import java.util.Optional;

/**
 * A layer in the image's dependency graph.
 *
 * @param needs the layers it names or is chained to, build-only ones included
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
    return packages().isPresent() || work().pip().isPresent() || !work().debianSources().isEmpty();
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
