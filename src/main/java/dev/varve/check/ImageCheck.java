package dev.varve.check;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.varve.inspect.Contents;
import dev.varve.inspect.LayerIndex;
import dev.varve.layer.Tree;
import dev.varve.oci.ImageConfig;
import dev.varve.recipe.FindingKind;
import dev.varve.rocm.KernelFiles;
import dev.varve.rocm.Targets;
import dev.varve.tar.Name;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Looks at a whole image for what would make it fail when it runs. It reads indexes, and no layer.
 */
public record ImageCheck(Contents contents, List<CheckedLayer> layers, ImageConfig config) {
  /**
   * Enters the key of a cached verdict. Raise it whenever the same files would give other findings.
   */
  public static final int RULES = 1;

  public static ImageCheck of(LayerIndex base, List<CheckedLayer> above, ImageConfig config) {
    List<CheckedLayer> layers =
        Stream.concat(Stream.of(CheckedLayer.whole("", base)), above.stream()).toList();
    return new ImageCheck(
        LayerIndex.stack(layers.stream().map(CheckedLayer::index).toList()), layers, config);
  }

  /** What is wrong, in the form in which {@link #findings} takes a base's faults. */
  public List<String> faults() {
    return Stream.concat(references().map(Finding::id), missingLibraries().map(ImageCheck::fault))
        .sorted()
        .toList();
  }

  /**
   * What is wrong, less what the base had wrong by itself.
   *
   * @param targets the GPUs whose kernels will be loaded
   */
  public List<Finding> findings(Targets targets, Set<String> baseFaults) {
    List<Finding> findings =
        new ArrayList<>(KernelCoverage.check(contents, layers.subList(1, layers.size()), targets));
    missingLibraries()
        .filter(miss -> !baseFaults.contains(fault(miss)))
        .collect(groupingBy(ImageVerifier.Unresolved::library, TreeMap::new, toList()))
        .values()
        .forEach(misses -> findings.add(explain(misses)));
    references().filter(finding -> !baseFaults.contains(finding.id())).forEach(findings::add);
    return findings;
  }

  Stream<Finding> references() {
    BrokenReferences references = new BrokenReferences(contents, layers);
    return Stream.concat(references.inFiles().stream(), references.inSettings(config).stream());
  }

  private Stream<ImageVerifier.Unresolved> missingLibraries() {
    return ImageVerifier.unresolved(
            contents, config.environment(), name -> !KernelFiles.isKernelFile(name))
        .stream()
        .filter(ImageVerifier.Unresolved::fatal);
  }

  private static String fault(ImageVerifier.Unresolved miss) {
    return FindingKind.MISSING_LIBRARY + ":" + miss.library() + " for " + miss.file();
  }

  private Finding explain(List<ImageVerifier.Unresolved> misses) {
    ImageVerifier.Unresolved first = misses.get(0);
    Optional<String> omitted =
        layers.stream().flatMap(layer -> addition(layer, first.library()).stream()).findFirst();
    String why;
    if (first.foundAt() != null) {
      why =
          "which is off the search path, at "
              + first.foundAt()
              + ". Add its folder to LD_LIBRARY_PATH under 'paths', or to /etc/ld.so.conf.d";
    } else if (omitted.isPresent()) {
      why = "which is left out. Add " + omitted.get();
    } else {
      why =
          "which is not in the image. Add its package to a layer that ships (under 'packages: {runtime: ...}' for --runtime)";
    }
    String users = misses.size() == 1 ? " needs " : " and " + (misses.size() - 1) + " more need ";
    Tree.Node file = contents.nodes().get(Name.of(first.file()));
    return new Finding(
        FindingKind.MISSING_LIBRARY,
        first.library(),
        file == null ? "" : layers.get(file.layer()).name(),
        first.file() + users + first.library() + ", " + why);
  }

  /** What to add where, if a layer has the library and leaves it out. */
  private static Optional<String> addition(CheckedLayer layer, String library) {
    return layer.omitted().stream()
        .filter(name -> name.fileName().startsWith(library))
        .min(Comparator.naturalOrder())
        .map(name -> name + "* to the 'runtime' of " + layer.name());
  }
}
