package dev.varve.inspect.check;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Maps;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Platform;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.gpu.rocm.GfxOverride;
import dev.varve.gpu.rocm.Targets;
import dev.varve.inspect.LayerScanner;
import dev.varve.recipe.FindingKind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** {@code varve verify}: the check of a build, for any image or for a wheel in one. */
public final class ImageVerifier {
  /**
   * The verdicts on one image.
   *
   * @param findings what else a build would have found
   */
  public record Result(
      TargetProof.Result targets,
      List<MissingLibraries.Unresolved> unresolved,
      List<Finding> findings) {
    public boolean failed() {
      return !targets.failures().isEmpty()
          || unresolved.stream().anyMatch(MissingLibraries.Unresolved::fatal)
          || findings.stream().anyMatch(finding -> finding.fails(/* strict= */ false));
    }
  }

  /** Those that a distribution's own packages have too. */
  private static final Set<FindingKind> LOOSE_ENDS =
      Set.of(FindingKind.DANGLING_LINK, FindingKind.BUILD_PATH);

  private ImageVerifier() {}

  /** Verifies every file but the exempt. With no targets, device code is not checked. */
  public static Result verify(Image image, Targets targets, Globs exempt, Path scratch)
      throws IOException {
    CheckedImage checked = new CheckedImage(layers(image, scratch), image.config());
    Predicate<Finding> counts =
        finding -> !finding.layer().isEmpty() || !LOOSE_ENDS.contains(finding.kind());
    return verify(checked, targets, exempt, file -> true, counts);
  }

  /** Verifies a wheel's files as if pip had installed them in an image. */
  public static Result verify(Path wheel, Image image, Targets targets, Globs exempt, Path scratch)
      throws IOException {
    List<CheckedLayer> layers = new ArrayList<>(layers(image, scratch));
    CheckedImage before = new CheckedImage(List.copyOf(layers), image.config());
    InstalledWheel installed = new InstalledWheel(wheel, before, scratch);
    layers.add(installed.layer());
    CheckedImage after = new CheckedImage(layers, image.config());
    Set<String> known =
        new ImageCheck(before)
            .findings(targets, Set.of()).stream().map(Finding::text).collect(toSet());
    Predicate<Name> isWheels = file -> after.layerOf(file).equals(installed.layer());
    Result result =
        verify(after, targets, exempt, isWheels, finding -> !known.contains(finding.text()));
    return new Result(
        result.targets,
        result.unresolved,
        Stream.concat(installed.misfits().stream(), result.findings.stream()).toList());
  }

  private static List<CheckedLayer> layers(Image image, Path scratch) throws IOException {
    image.config().platform().require(Platform.LINUX_AMD64, "verifies");
    return CheckedLayer.of(
        image, new LayerScanner(scratch, LayerScanner.Depth.BINARIES).scan(image, 0));
  }

  private static Result verify(
      CheckedImage image,
      Targets targets,
      Globs exempt,
      Predicate<Name> checked,
      Predicate<Finding> counts) {
    TargetProof.Result proof =
        TargetProof.check(
            Maps.filterKeys(image.contents().binaries(), checked::test), targets, exempt);
    Predicate<Name> applies = checked.and(file -> TargetProof.applies(file, exempt));
    List<MissingLibraries.Unresolved> unresolved =
        image.linkages().keySet().stream()
            .filter(applies)
            .flatMap(file -> MissingLibraries.of(image, file).stream())
            .toList();
    Targets loaded =
        targets.isEmpty() ? targets : GfxOverride.effective(targets, image.config().environment());
    List<Finding> findings =
        new ImageCheck(image, exempt)
            .findings(loaded, Set.of()).stream()
                .filter(counts)
                // The two lists above have these, file by file.
                .filter(finding -> finding.kind() != FindingKind.MISSING_LIBRARY)
                .filter(
                    finding -> proof.failures().stream().noneMatch(finding.message()::startsWith))
                .toList();
    return new Result(proof, unresolved, findings);
  }
}
