package dev.varve.input.packages;

import dev.varve.InputException;
import dev.varve.input.source.SigningKeys;
import dev.varve.input.source.Sources;
import dev.varve.recipe.Os;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Pin;
import dev.varve.recipe.source.DebianSource;
import dev.varve.sandbox.Shell;
import dev.varve.storage.net.Mirrors;
import dev.varve.storage.net.Network;
import dev.varve.storage.store.Downloads;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.List;

/**
 * What brings one layer's packages of one kind, in two phases: names are resolved to pinned files
 * with a network, and those are installed with none. Below {@code /varve} it keeps files that must
 * not reach a layer.
 */
public interface Installer {
  /** Where a resolving container may mount a cache, which any number of resolvers can share. */
  String LISTS = "/varve/lists";

  /** What an installer needs on the host. */
  record Tools(
      Store store, Downloads downloads, SigningKeys keys, Network network, Sources sources) {
    PinnedFiles files() {
      return new PinnedFiles(this);
    }

    Mirrors mirrors() {
      return network.mirrors();
    }
  }

  /** The system's package manager, with a layer's work for it. */
  static Installer ofSystem(Os system, Packages packages, List<DebianSource> debian, Tools tools) {
    String unknown =
        "cannot install packages on '%s': expected a system with apt or dnf; use a run step";
    return switch (system
        .manager()
        .orElseThrow(() -> new InputException(unknown.formatted(system.id())))) {
      case APT -> new Apt(packages, debian, tools);
      case DNF -> new Dnf(packages, debian, tools);
    };
  }

  /** Whether it resolves only after the sources and the earlier installs are in place. */
  boolean readsSources();

  /** Pins every file that it needs, and stores them. The container is spoilt afterwards. */
  List<Pin> resolve(Shell shell) throws IOException;

  /** Puts its own among a layer's pinned files into the container, fetching as needed. */
  void stage(List<Pin> pins, Shell shell) throws IOException;

  /** Installs what it has staged. */
  void install(List<Pin> pins, Shell shell) throws IOException;
}
