package dev.varve.recipe;

import dev.varve.recipe.source.DebianSource;
import dev.varve.recipe.source.LayerSource;
import dev.varve.recipe.source.LocalSource;
import dev.varve.recipe.source.Source;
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
    List<FileCopy> files,
    Optional<Packages> packages,
    List<Patch> patches,
    List<Edit> edits,
    Optional<Conda> conda,
    Optional<Pip> pip,
    List<Action> actions,
    Optional<String> check) {
  public static final Work NONE = only(Optional.empty(), List.of());

  /** Work that has no sources, and installs nothing but system packages. */
  public static Work only(Optional<Packages> packages, List<Action> actions) {
    return new Work(
        List.of(),
        Map.of(),
        List.of(),
        List.of(),
        packages,
        List.of(),
        List.of(),
        Optional.empty(),
        Optional.empty(),
        actions,
        Optional.empty());
  }

  private <T extends Source> List<T> sources(Class<T> kind) {
    return sources.stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  public List<LocalSource> localSources() {
    return sources(LocalSource.class);
  }

  public List<LayerSource> layerSources() {
    return sources(LayerSource.class);
  }

  public List<Source> fetchedSources() {
    return sources.stream().filter(Source::isFetched).toList();
  }

  /** The sources that the package manager has to resolve before they can be opened. */
  public List<DebianSource> debianSources() {
    return sources(DebianSource.class);
  }

  public Work withSources(List<Source> others) {
    return new Work(
        buildPackages,
        buildEnv,
        others,
        files,
        packages,
        patches,
        edits,
        conda,
        pip,
        actions,
        check);
  }

  /**
   * This work as a runtime image does it again. Its check is written for the whole layer, and has
   * passed there.
   */
  public Work again(Optional<Packages> fewer) {
    return new Work(
        List.of(),
        buildEnv,
        sources,
        files,
        fewer,
        patches,
        edits,
        conda,
        pip,
        actions,
        Optional.empty());
  }

  /** This work less the installs that its finished layer holds. */
  public Work withoutInstalls() {
    Optional<Packages> unpacked =
        packages
            .filter(all -> !all.unpack().isEmpty())
            .map(all -> new Packages(List.of(), List.of(), all.unpack(), Optional.empty()));
    Optional<Pip> staged = pip.filter(Pip::buildOnly);
    return new Work(
        buildPackages,
        buildEnv,
        sources,
        List.of(),
        unpacked,
        patches,
        edits,
        Optional.empty(),
        staged,
        actions,
        check);
  }

  /**
   * Copies what a path or a pattern below {@code /src} names. Of a folder, the contents are taken.
   *
   * @param to ends in a slash if it must be a folder
   * @param owner as {@code USER[:GROUP]}; empty for root
   * @param mode of the files, as chmod takes it; empty to keep theirs
   */
  public record FileCopy(String from, String to, String owner, String mode) {}

  /** A patch file on the host, applied in {@code folder} below {@code /src}. */
  public record Patch(Path file, int strip, String folder) {}

  /**
   * Replaces literal text in the files below {@code /src} that match a pattern, and fails if none
   * holds it.
   */
  public record Edit(String files, String find, String replace) {}
}
