package dev.varve.inspect.check;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.MultimapBuilder;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.gpu.elf.DeviceCode;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.gpu.rocm.Target;
import dev.varve.gpu.rocm.Targets;
import dev.varve.gpu.rocm.Wanted;
import dev.varve.inspect.Binary;
import dev.varve.recipe.FindingKind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Finds the device code that does not serve one of an image's GPUs, whoever built it. */
final class DeviceCodeCoverage {
  private static final Pattern GPU_NAME = Pattern.compile("gfx[0-9a-fx-]+(generic|strict)?");

  private final CheckedImage image;
  private final Globs exempt;
  private final Targets targets;
  private final List<Finding> findings = new ArrayList<>();
  private final SortedSet<String> kernelSlices = new TreeSet<>();
  private Targets built = Targets.NONE;
  private boolean unreadable;

  private DeviceCodeCoverage(CheckedImage image, Globs exempt, Targets targets) {
    this.exempt = exempt;
    this.image = image;
    this.targets = targets;
  }

  /** {@code kernelSlices} are the GPUs that the layers have kernel files for, shipped or not. */
  static List<Finding> check(
      CheckedImage image, Globs exempt, Targets targets, Set<String> kernelSlices) {
    DeviceCodeCoverage coverage = new DeviceCodeCoverage(image, exempt, targets);
    coverage.kernelSlices.addAll(kernelSlices);
    coverage.files();
    coverage.unserved();
    return coverage.findings;
  }

  private void files() {
    // Code objects serve one GPU each, so those that lie together are judged together.
    ListMultimap<String, Name> objects = MultimapBuilder.treeKeys().arrayListValues().build();
    Map<String, Targets> served = new HashMap<>();
    for (Map.Entry<Name, Binary> file :
        Maps.filterKeys(image.contents().binaries(), name -> !exempt.matches(name)).entrySet()) {
      Name name = file.getKey();
      DeviceCode.Finding code = file.getValue().code();
      unreadable |= code instanceof DeviceCode.Unknown;
      if (code instanceof DeviceCode.Found found) {
        built = built.plus(found.targets());
        embedded(name, found);
      } else if (code instanceof DeviceCode.Standalone object && !object.targets().isEmpty()) {
        built = built.plus(object.targets());
        String folder = GPU_NAME.matcher(name.parent().toString()).replaceAll("*");
        objects.put(folder, name);
        served.merge(folder, object.targets(), Targets::plus);
      }
    }
    for (String folder : objects.keySet()) {
      standalone(folder, objects.get(folder), requireNonNull(served.get(folder)));
    }
  }

  /** A vendor compiles some sources for some GPUs on purpose, and knows when not to call them. */
  private void embedded(Name file, DeviceCode.Found code) {
    if (image.isExempt(file) || KernelFiles.isKernelFile(file)) {
      return;
    }
    boolean whole =
        targets.list().stream().anyMatch(gpu -> code.lacking(gpu) == code.bundleCount());
    boolean matters = image.isUsers(file) || (whole && image.countsOn(file));
    TargetProof.failure(file, code, targets)
        .ifPresent(fault -> add(file.toString(), file, matters, fault));
  }

  private void standalone(String folder, List<Name> files, Targets served) {
    Targets lacking = Wanted.only(targets).lackingIn(served);
    Optional<Name> held = files.stream().filter(file -> !image.isExempt(file)).findFirst();
    if (!lacking.isEmpty() && held.isPresent()) {
      String fault =
          "no code object in %s is for %s: they were built for %s"
              .formatted(folder, lacking, served);
      add(folder, held.get(), image.isUsers(held.get()), fault);
    }
  }

  private void add(String subject, Name file, boolean matters, String fault) {
    findings.add(
        new Finding(
            FindingKind.MISSING_DEVICE_CODE,
            Finding.Severity.errorIf(matters),
            subject,
            image.layerOf(file).name(),
            fault + ". Use a build of it for the image's targets"));
  }

  /** A mistyped GPU would pass for a new member of a family, so it must be named outright. */
  private void unserved() {
    SortedSet<String> all = new TreeSet<>(kernelSlices);
    all.addAll(built.processors());
    if (all.isEmpty() || unreadable) {
      return;
    }
    for (Target gpu : targets.list()) {
      Targets alone = new Targets(List.of(gpu));
      if (!all.contains(gpu.processor())
          && !(gpu.isKnown() && all.stream().anyMatch(code -> KernelFiles.serves(code, alone)))
          && built.list().stream().noneMatch(Target::isPortable)) {
        String message =
            "nothing in the image has code for the target %s; it has code for %s. Correct the target, or use a ROCm that knows it"
                .formatted(gpu, String.join(", ", all));
        findings.add(Finding.error(FindingKind.UNSERVED_TARGET, gpu.toString(), "", message));
      }
    }
  }
}
