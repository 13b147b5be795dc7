package dev.varve.inspect.check;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.gpu.elf.DeviceCode;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.gpu.rocm.Target;
import dev.varve.gpu.rocm.Targets;
import dev.varve.inspect.Binary;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;

/** Proves, with no GPU, that compiled files hold code for every target that was asked for. */
public final class TargetProof {
  /**
   * The verdicts. A file with no device code has none.
   *
   * @param failures a sentence for each file that lacks a target
   * @param unknown a sentence for each file that could not be judged
   * @param proven how many files have every target
   * @param standalone how many files are code objects, which serve one GPU by design
   */
  public record Result(List<String> failures, List<String> unknown, int proven, int standalone) {}

  private TargetProof() {}

  /** Judges the binaries that {@link FileFacts} hold. */
  public static Result check(Map<Name, Binary> binaries, Targets wanted, Globs exempt) {
    List<String> failures = new ArrayList<>();
    List<String> unknown = new ArrayList<>();
    int proven = 0;
    int standalone = 0;
    for (Name name : new TreeSet<>(Sets.filter(binaries.keySet(), name -> applies(name, exempt)))) {
      DeviceCode.Finding finding = requireNonNull(binaries.get(name)).code();
      if (finding instanceof DeviceCode.Unknown unreadable) {
        unknown.add(name + " cannot be checked: " + unreadable.reason());
      } else if (finding instanceof DeviceCode.Standalone) {
        standalone++;
      } else if (finding instanceof DeviceCode.Found code) {
        Targets missing = wanted.filter(target -> code.lacking(target) > 0);
        String portable =
            "%s cannot be checked: for %s it has only SPIR-V, which is compiled when it is loaded";
        if (missing.isEmpty()) {
          proven++;
        } else {
          failure(name, code, wanted)
              .ifPresentOrElse(failures::add, () -> unknown.add(portable.formatted(name, missing)));
        }
      }
    }
    return new Result(failures, unknown, proven, standalone);
  }

  /** A kernel file serves one GPU by design. */
  static boolean applies(Name name, Globs exempt) {
    return !exempt.matches(name) && !KernelFiles.isKernelFile(name);
  }

  /** Every bundle counts: a program dies at the first kernel that its GPU has no code for. */
  public static Optional<String> failure(Name name, DeviceCode.Found code, Targets wanted) {
    Targets missing = wanted.filter(target -> code.lacking(target) > 0);
    List<Targets> lacking =
        code.bundles().keySet().stream()
            .filter(built -> !missing.list().stream().allMatch(built::cover))
            .toList();
    if (lacking.stream().allMatch(built -> built.list().stream().anyMatch(Target::isPortable))) {
      return Optional.empty();
    }
    Targets built = lacking.stream().reduce(Targets.NONE, Targets::plus);
    String instead = built.isEmpty() ? "no AMD GPU" : built.toString();
    int count = lacking.stream().mapToInt(kind -> code.bundles().getOrDefault(kind, 0)).sum();
    return Optional.of(
        count == code.bundleCount()
            ? "%s has no code for %s: it was built for %s".formatted(name, missing, instead)
            : "%s has no code for %s in %d of its %d compiled sources: that part was built for %s"
                .formatted(name, missing, count, code.bundleCount(), instead));
  }
}
