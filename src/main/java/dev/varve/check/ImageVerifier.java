package dev.varve.check;

import com.google.common.collect.Maps;
import dev.varve.InputException;
import dev.varve.elf.Elf;
import dev.varve.inspect.Contents;
import dev.varve.inspect.EntryLimit;
import dev.varve.inspect.LayerIndex;
import dev.varve.inspect.LayerScanner;
import dev.varve.inspect.Linker;
import dev.varve.layer.Listing;
import dev.varve.oci.Image;
import dev.varve.oci.Platform;
import dev.varve.rocm.GfxOverride;
import dev.varve.rocm.Targets;
import dev.varve.tar.Globs;
import dev.varve.tar.Name;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Checks that any image's binaries have code for some GPUs, and can find their libraries. */
public final class ImageVerifier {
  /**
   * A shared library that the loader would not find.
   *
   * @param file the program or library that was loaded
   * @param neededBy the file that names the library: {@code file}, or one that it loads
   * @param foundAt where the library lies, off the search path
   * @param fatal false for a plug-in whose host program may have loaded the library already
   */
  public record Unresolved(
      String file,
      String library,
      String neededBy,
      @Nullable String foundAt,
      boolean needsLdconfig,
      boolean fatal) {}

  /**
   * The verdicts on one image.
   *
   * @param findings what else a build would have warned of
   */
  public record Result(
      TargetProof.Result targets, List<Unresolved> unresolved, List<Finding> findings) {
    public boolean failed() {
      return !targets.failures().isEmpty() || unresolved.stream().anyMatch(Unresolved::fatal);
    }
  }

  private ImageVerifier() {}

  /** Verifies every file but the exempt. With no targets, only libraries are checked. */
  public static Result verify(Image image, Targets targets, Globs exempt, Path scratch)
      throws IOException {
    Platform platform = image.config().platform();
    if (!platform.matches(Platform.LINUX_AMD64)) {
      throw new InputException(
          "the image is for " + platform + "; Varve verifies images for " + Platform.LINUX_AMD64);
    }
    try (LayerScanner scanner = new LayerScanner(scratch, LayerScanner.Depth.BINARIES)) {
      List<LayerScanner.Scan> scans = new EntryLimit().admit(scanner.scan(image, 0));
      Contents contents = new Contents(scans, 0);
      TargetProof proof = new TargetProof(targets, exempt);
      Maps.filterKeys(contents.binaries(), proof::applies)
          .forEach((name, binary) -> proof.judge(name, binary.code()));
      return new Result(
          proof.result(),
          unresolved(contents, image.config().environment(), proof::applies),
          findings(image, scans, contents, targets, exempt));
    }
  }

  /**
   * Links and paths are held against only the layers that Varve built: every distribution has loose
   * ends.
   */
  private static List<Finding> findings(
      Image image,
      List<LayerScanner.Scan> scans,
      Contents contents,
      Targets targets,
      Globs exempt) {
    List<CheckedLayer> layers = new ArrayList<>();
    for (int i = 0; i < scans.size(); i++) {
      String layer =
          image.manifest().layers().get(i).annotations().getOrDefault("dev.varve.layer", "");
      Listing checked = scans.get(i).listing().only(name -> !exempt.matches(name), Set.of());
      layers.add(CheckedLayer.whole(layer, new LayerIndex(checked, scans.get(i).facts())));
    }
    ImageCheck check = new ImageCheck(contents, layers, image.config());
    Targets loaded =
        targets.isEmpty() ? targets : GfxOverride.effective(targets, image.config().environment());
    List<Finding> findings = new ArrayList<>(KernelCoverage.check(contents, layers, loaded));
    check
        .references()
        .filter(found -> !found.layer().isEmpty() && !exempt.matches(Name.of(found.subject())))
        .forEach(findings::add);
    return List.copyOf(findings);
  }

  static List<Unresolved> unresolved(
      Contents contents, Map<String, String> environment, Predicate<Name> checked) {
    Linker linker = new Linker(contents, environment);
    List<Unresolved> unresolved = new ArrayList<>();
    Maps.filterKeys(contents.linkages(), checked::test)
        .forEach((name, elf) -> unresolved.addAll(link(name, elf, linker)));
    return List.copyOf(unresolved);
  }

  /**
   * Each file answers for what it names. A program also answers for its libraries' libraries that
   * lie off the search path, since nothing that is loaded before it could supply them.
   */
  private static List<Unresolved> link(Name name, Elf elf, Linker linker) {
    boolean program = elf.interpreter().isPresent();
    List<Unresolved> unresolved = new ArrayList<>();
    for (Linker.Miss miss : linker.load(name, elf)) {
      Optional<Name> elsewhere = linker.anywhere(miss.library());
      if (miss.neededBy().equals(name) || (program && elsewhere.isPresent())) {
        unresolved.add(
            new Unresolved(
                name.toString(),
                miss.library(),
                miss.neededBy().toString(),
                elsewhere.map(Name::toString).orElse(null),
                linker.awaitsLdconfig(miss.library()),
                program || elsewhere.isEmpty()));
      }
    }
    return unresolved;
  }
}
