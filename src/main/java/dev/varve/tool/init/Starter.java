package dev.varve.tool.init;

import dev.varve.InputException;
import dev.varve.gpu.rocm.Targets;
import dev.varve.tool.init.project.BuildSystem.PythonBuild;
import dev.varve.tool.init.project.Checkout;
import dev.varve.tool.init.project.Needs;
import dev.varve.tool.init.project.Needs.Tool;
import dev.varve.tool.init.project.Survey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A project's first image file.
 *
 * @param notes what its author should know before building it
 */
public record Starter(String text, List<String> notes) {
  /** Where ROCm comes from. */
  public enum Rocm {
    /** Debian's packages on a bootstrapped base, which needs no registry. */
    DEBIAN,
    /** AMD's repositories on Ubuntu. */
    VENDOR
  }

  /** Without {@code rocm}, the project and the targets decide where it comes from. */
  public static Starter of(Path folder, Targets targets, Optional<Rocm> rocm) throws IOException {
    if (!Files.isDirectory(folder)) {
      throw new InputException(folder + " is not a folder; name the one that holds your project");
    }
    Checkout checkout = Checkout.read(folder);
    Survey survey = Survey.of(checkout, targets);
    Needs needs = survey.needs();
    RocmBase base = RocmBase.choose(needs, targets, rocm);
    ProjectSource source = new ProjectSource(checkout, survey);

    List<String> notes = new ArrayList<>(needs.warnings());
    source.warning().ifPresent(notes::add);
    String layer = needs.usesTorch() ? "pytorch" : "rocm";
    String advice = base.isDebian() ? "; try --rocm vendor" : "; see 'varve layers " + layer + "'";
    base.objections(needs, targets).forEach(why -> notes.add(base.title() + " " + why + advice));

    YamlLines out = new YamlLines();
    out.comment(
        0, "'varve init' guessed this from " + survey.build().file() + ", without running it:");
    guesses(needs, base, targets).forEach(guess -> out.comment(0, "- " + guess));
    notes.forEach(note -> out.comment(0, "- Warning: " + note));
    if (base.isDebian()) {
      out.add(0, "base: {bootstrap: " + base.suite() + "}");
    } else {
      out.add(0, "base: ubuntu:24.04").add(0, "system: ubuntu 24.04");
    }
    out.list(0, "targets", targets.names()).add(0, "strict: true");
    List<String> allowed =
        new ArrayList<>(List.of("dangling-link:/usr/lib/clang/*", "dangling-link:/usr/share/*"));
    out.comment(0, "System packages leave these links to others that they only recommend.");
    if (needs.usesTorch()) {
      out.comment(0, "PyTorch's wheel has its own copy of ROCm's runtime.");
      allowed.add("duplicate-runtime");
      if (!needs.dependencies().containsKey("triton")) {
        out.comment(
            0, "--runtime leaves out the compiler, which only Triton and torch.compile need.");
        allowed.add("missing-compiler");
      }
    }
    out.list(0, "allow", allowed).add(0, "layers:");
    new StackLayers(base, needs, survey.build(), out).write();
    new ProjectLayer(survey, base, source, out).write();
    tests(survey, out);

    notes.addAll(0, targets.notes());
    return new Starter(out.toString(), notes.stream().map(YamlLines::oneLine).toList());
  }

  private static void tests(Survey survey, YamlLines out) {
    out.add(0, "")
        .comment(
            0, "--runtime keeps what the project links and what these open, so add a test for each")
        .comment(
            0,
            "thing that the image is to do, such as {name: solve, run: app --self-test, gpu: true}.")
        .add(0, "tests:")
        .add(2, "- name: installed");
    if (survey.build() instanceof PythonBuild) {
      out.add(4, "gpu: true").add(4, "dispatch: false");
      out.script(4, "run", Snippets.lines("import-installed.sh"));
    } else {
      out.script(4, "run", Snippets.lines("find-installed.sh"));
    }
    if (survey.hip()) {
      out.comment(2, "Loads the project's kernels on a simulated GPU.")
          .add(2, "- {name: load, gpu: true}");
    }
  }

  private static List<String> guesses(Needs needs, RocmBase base, Targets targets) {
    List<String> guesses = new ArrayList<>();
    String floor = "It needs ROCm %s or later (%s).";
    guesses.add(
        needs
            .oldest(Tool.ROCM)
            .map(one -> floor.formatted(one.version().brief(), one.place()))
            .orElse("It names no oldest ROCm."));
    RocmBase usual = RocmBase.first();
    List<String> why = base.equals(usual) ? List.of() : usual.objections(needs, targets);
    String since = why.isEmpty() ? "" : ", since " + usual.suite() + "'s " + why.get(0);
    guesses.add("It gets " + base.title() + since + ".");
    if (!needs.dependencies().isEmpty()) {
      guesses.add("It uses " + String.join(", ", needs.dependencies().keySet()) + ".");
    }
    guesses.add("Each option and variable of the layer 'project' has its reason beside it.");
    return guesses;
  }
}
