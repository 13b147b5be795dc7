package dev.varve.inspect.check;

import dev.varve.format.tar.Entries;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.gpu.elf.DeviceCode;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.gpu.rocm.Target;
import dev.varve.gpu.rocm.Targets;
import dev.varve.inspect.FileSpool;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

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

  private final Targets wanted;
  private final Globs exempt;
  private final List<String> failures = new ArrayList<>();
  private final List<String> unknown = new ArrayList<>();
  private int proven;
  private int standalone;

  TargetProof(Targets wanted, Globs exempt) {
    this.wanted = wanted;
    this.exempt = exempt;
  }

  /** Checks each ELF file and static library; {@code scratch} holds one of them at a time. */
  public static Result check(Entries files, Targets wanted, Globs exempt, Path scratch)
      throws IOException {
    TargetProof proof = new TargetProof(wanted, exempt);
    try (FileSpool spool = new FileSpool(scratch)) {
      files.into(
          (entry, body) -> {
            if (entry.type() == Entry.Type.FILE && proof.applies(entry.name())) {
              byte[] prefix = body.readNBytes(DeviceCode.PREFIX);
              if (DeviceCode.mayHold(prefix)) {
                proof.judge(entry.name(), DeviceCode.read(spool.hold(prefix, body)));
              }
            }
          });
    }
    return proof.result();
  }

  /** A kernel file serves one GPU by design. */
  boolean applies(Name name) {
    return !exempt.matches(name) && !KernelFiles.isKernelFile(name);
  }

  void judge(Name name, DeviceCode.Finding finding) {
    if (finding instanceof DeviceCode.Unknown unreadable) {
      unknown.add(name + " cannot be checked: " + unreadable.reason());
    } else if (finding instanceof DeviceCode.Found code) {
      judge(name, code);
    } else if (finding instanceof DeviceCode.Standalone) {
      standalone++;
    }
  }

  private void judge(Name name, DeviceCode.Found code) {
    Targets missing = wanted.filter(target -> code.lacking(target) > 0);
    if (missing.isEmpty()) {
      proven++;
      return;
    }
    failure(name, code, wanted)
        .ifPresentOrElse(
            failures::add,
            () ->
                unknown.add(
                    "%s cannot be checked: for %s it has only SPIR-V, which is compiled when it is loaded"
                        .formatted(name, missing)));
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

  Result result() {
    return new Result(List.copyOf(failures), List.copyOf(unknown), proven, standalone);
  }
}
