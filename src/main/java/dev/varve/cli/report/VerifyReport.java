package dev.varve.cli.report;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.format.oci.Json;
import dev.varve.gpu.rocm.Targets;
import dev.varve.inspect.check.Finding;
import dev.varve.inspect.check.ImageVerifier;
import dev.varve.inspect.check.MissingLibraries.Unresolved;
import dev.varve.inspect.check.TargetProof;
import java.util.ArrayList;
import java.util.List;

/** The verdicts on an image, for people and for scripts. */
public record VerifyReport(ImageVerifier.Result result, Targets targets, boolean strict) {
  public boolean passed() {
    boolean doubtful =
        !result.targets().unknown().isEmpty()
            || !result.unresolved().isEmpty()
            || !result.findings().isEmpty()
            || provedNothing();
    return !result.failed() && !(strict && doubtful);
  }

  private boolean provedNothing() {
    return !targets.isEmpty() && result.targets().proven() == 0;
  }

  public ObjectNode json() {
    ObjectNode root = Json.object().put("passed", passed());
    root.set("targets", Json.tree(targets));
    root.put("proven", targets.isEmpty() ? 0 : result.targets().proven());
    root.set("failures", Json.tree(result.targets().failures()));
    root.set("unknown", Json.tree(result.targets().unknown()));
    root.set("findings", BuildReport.json(result.findings()));
    return root.set("unresolved", Json.tree(result.unresolved()));
  }

  public String text() {
    List<String> lines = new ArrayList<>();
    result.targets().failures().forEach(failure -> lines.add("FAIL     " + failure));
    result.unresolved().forEach(library -> lines.add(line(library)));
    result.targets().unknown().forEach(unknown -> lines.add("UNKNOWN  " + unknown));
    for (Finding finding : result.findings()) {
      lines.add(
          (finding.fails(/* strict= */ false) ? "FAIL     " : "WARNING  ") + finding.message());
    }
    if (strict && provedNothing()) {
      lines.add("FAIL     no file is proven to have code for " + targets);
    }
    TargetProof.Result proof = result.targets();
    lines.add(
        targets.isEmpty()
            ? "Device code: not checked; name the GPUs with --targets."
            : "Device code for %s: %d proven, %d failed, %d unknown."
                .formatted(
                    targets, proof.proven(), proof.failures().size(), proof.unknown().size()));
    long fatal = result.unresolved().stream().filter(Unresolved::fatal).count();
    lines.add(
        result.unresolved().isEmpty()
            ? "Shared libraries: all resolve."
            : "Shared libraries: %d unresolved, %d more only if the program that loads them helps."
                .formatted(fatal, result.unresolved().size() - fatal));
    return Formats.printable(String.join("\n", lines)) + "\n";
  }

  private static String line(Unresolved library) {
    String through =
        library.neededBy().equals(library.file()) ? "" : " through " + library.neededBy();
    String why;
    if (library.foundAt() == null) {
      why = "which is not in the image";
    } else if (library.needsLdconfig()) {
      why = "which is not in ld.so.cache; run ldconfig";
    } else {
      why = "which is off its search path, at " + library.foundAt();
    }
    String verdict = library.fatal() ? "FAIL    " : "WARNING ";
    return "%s %s needs %s%s, %s"
        .formatted(verdict, library.file(), library.library(), through, why);
  }
}
