package dev.varve.recipe;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What happens in a layer's container, in the order of these fields.
 *
 * @param buildPackages installed below the step, on a branch that does not ship
 * @param buildEnv variables for this step alone
 * @param check a script that runs once the layer is captured, and must succeed
 */
public record Work(
    List<String> buildPackages,
    Map<String, String> buildEnv,
    List<Source> sources,
    Optional<Packages> packages,
    List<Patch> patches,
    List<Edit> edits,
    Optional<Pip> pip,
    List<Action> actions,
    Optional<String> check) {
  /** Work that only installs packages. */
  public static Work installing(Packages packages) {
    return new Work(
        List.of(),
        Map.of(),
        List.of(),
        Optional.of(packages),
        List.of(),
        List.of(),
        Optional.empty(),
        List.of(),
        Optional.empty());
  }

  private <T extends Source> List<T> sources(Class<T> kind) {
    return sources.stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  public List<LocalSource> localSources() {
    return sources(LocalSource.class);
  }

  public List<Source> fetchedSources() {
    return sources.stream().filter(Source::isFetched).toList();
  }

  /** The sources that the package manager has to resolve before they can be opened. */
  public List<DebianSource> debianSources() {
    return sources(DebianSource.class);
  }

  public Work withSources(List<Source> others) {
    return new Work(buildPackages, buildEnv, others, packages, patches, edits, pip, actions, check);
  }

  /** This work less the installs that its finished layer holds. */
  public Work withoutInstalls() {
    Optional<Packages> unpacked =
        packages
            .filter(all -> !all.unpack().isEmpty())
            .map(all -> new Packages(List.of(), List.of(), all.unpack(), Optional.empty()));
    Optional<Pip> staged = pip.filter(Pip::buildOnly);
    return new Work(
        buildPackages, buildEnv, sources, unpacked, patches, edits, staged, actions, check);
  }

  /** A patch file on the host, applied in {@code folder} below {@code /src}. */
  public record Patch(Path file, int strip, String folder) {}

  /**
   * Replaces literal text in the files below {@code /src} that match a pattern, and fails if none
   * holds it.
   */
  public record Edit(String files, String find, String replace) {}
}
