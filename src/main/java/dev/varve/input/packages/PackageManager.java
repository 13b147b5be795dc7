package dev.varve.input.packages;

import dev.varve.InputException;
import dev.varve.input.source.SigningKeys;
import dev.varve.recipe.DebianSource;
import dev.varve.recipe.Os;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Pin;
import dev.varve.sandbox.Shell;
import dev.varve.storage.net.Mirrors;
import dev.varve.storage.net.Network;
import dev.varve.storage.store.Downloads;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.List;

/** A system's package manager. Below {@code /varve} it keeps files that must not reach a layer. */
public interface PackageManager {
  /** Where a resolving container may mount a cache, which any number of resolvers can share. */
  String LISTS = "/varve/lists";

  /** What a package manager needs on the host. */
  record Tools(Store store, Downloads downloads, SigningKeys keys, Network network) {
    PinnedFiles files() {
      return new PinnedFiles(this);
    }

    Mirrors mirrors() {
      return network.mirrors();
    }
  }

  static PackageManager of(Os system, Tools tools) {
    if (system.manager().isEmpty()) {
      throw new InputException(
          "cannot install packages on '%s': expected a system with apt or dnf; use a run step"
              .formatted(system.id()));
    }
    return switch (system.manager().get()) {
      case APT -> new Apt(tools);
      case DNF -> new Dnf(tools);
    };
  }

  /**
   * Pins the repositories' keys and every file to install or unpack, and leaves them in the store.
   * The container needs a network, and is spoilt afterwards.
   */
  List<Pin> resolve(Packages packages, Shell shell) throws IOException;

  /** Puts pinned files into the container, fetching those that the store lacks. */
  void stage(List<Pin> pins, Shell shell) throws IOException;

  /**
   * Installs staged files, and unpacks those to unpack at {@code /src/NAME}. Needs no network. The
   * repositories stay configured, unless all that was asked is to unpack.
   */
  void install(Packages packages, List<Pin> pins, Shell shell) throws IOException;

  /** Pins a source package's upstream tarball, and leaves it in the store. Spoils the container. */
  Pin resolveSource(DebianSource source, Shell shell) throws IOException;
}
