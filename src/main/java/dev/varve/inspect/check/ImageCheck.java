package dev.varve.inspect.check;

import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.gpu.rocm.Targets;
import dev.varve.recipe.FindingKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Looks at a whole image for what would make it fail when it runs. It reads indexes, and no layer.
 *
 * @param exempt files to leave unchecked
 */
public record ImageCheck(CheckedImage image, Globs exempt) {
  /** In the key of a cached verdict. Raise it when the same files give other findings. */
  public static final int RULES = 3;

  public ImageCheck(CheckedImage image) {
    this(image, Globs.of(List.of()));
  }

  /** What is wrong, in the form in which {@link #findings} takes a base's faults. */
  public List<String> faults() {
    return Stream.concat(
            others(Targets.NONE).map(ImageCheck::fault), loaderFaults().map(LoaderFault::identity))
        .sorted()
        .toList();
  }

  /**
   * What is wrong, less what the base had wrong by itself and nothing now relies on.
   *
   * @param targets the GPUs whose kernels will be loaded
   */
  public List<Finding> findings(Targets targets, Set<String> baseFaults) {
    List<Finding> findings = new ArrayList<>(deviceCode(targets));
    List<LoaderFault> refused =
        loaderFaults()
            .filter(
                fault -> !baseFaults.contains(fault.identity()) || image.isReached(fault.file()))
            .toList();
    findings.addAll(LoaderFault.findings(image, refused));
    others(targets).filter(finding -> !baseFaults.contains(fault(finding))).forEach(findings::add);
    findings.removeIf(
        finding ->
            finding.subject().startsWith("/")
                && exempt.matches(image.contents().parse(finding.subject())));
    return findings;
  }

  public List<Finding> deviceCode(Targets targets) {
    if (targets.isEmpty()) {
      return List.of();
    }
    KernelCoverage kernels = new KernelCoverage(image, exempt);
    return Stream.concat(
            kernels.check(targets).stream(),
            DeviceCodeCoverage.check(image, exempt, targets, kernels.slices()).stream())
        .toList();
  }

  /** Runs the longest parts of the check until an interrupt, so that Java has compiled them. */
  public void warmUp() {
    loaderFaults(
            image.linkages().keySet().stream()
                .takeWhile(file -> !Thread.currentThread().isInterrupted()))
        .forEach(fault -> {});
    if (!Thread.currentThread().isInterrupted()) {
      others(Targets.NONE).forEach(finding -> {});
    }
  }

  private Stream<LoaderFault> loaderFaults() {
    return loaderFaults(image.linkages().keySet().stream());
  }

  private Stream<LoaderFault> loaderFaults(Stream<Name> files) {
    MissingSymbols symbols = new MissingSymbols(image);
    return files
        .filter(file -> !KernelFiles.isKernelFile(file) && !exempt.matches(file))
        .flatMap(file -> Stream.concat(MissingLibraries.faults(image, file), symbols.faults(file)));
  }

  private Stream<Finding> others(Targets targets) {
    BrokenReferences references = new BrokenReferences(image);
    PythonPackages python = new PythonPackages(image);
    RocmCopies rocm = new RocmCopies(image);
    return Stream.of(
            image.startup().findings(),
            references.inFiles(),
            references.inSettings(),
            python.check(!targets.isEmpty() || rocm.hasRocm()),
            rocm.check(python.present()))
        .flatMap(List::stream);
  }

  /** The base's command may be broken, and the image's in another way. */
  private static String fault(Finding finding) {
    return finding.kind() == FindingKind.CANNOT_START ? finding.text() : finding.id();
  }
}
