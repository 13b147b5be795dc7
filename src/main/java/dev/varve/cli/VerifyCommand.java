package dev.varve.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.InputException;
import dev.varve.check.ImageVerifier;
import dev.varve.cli.report.DiffReport;
import dev.varve.cli.report.VerifyReport;
import dev.varve.inspect.ImageDiff;
import dev.varve.oci.Digest;
import dev.varve.oci.Image;
import dev.varve.oci.Json;
import dev.varve.pipeline.BuildResult;
import dev.varve.pipeline.Options;
import dev.varve.pipeline.Outputs;
import dev.varve.pipeline.Pipeline;
import dev.varve.progress.LayerReport;
import dev.varve.recipe.yaml.ImageFile;
import dev.varve.rocm.Targets;
import dev.varve.tar.Globs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@CommandLine.Command(
    name = "verify",
    description =
        "Check that any image has code for some GPUs and finds its shared libraries, or that an"
            + " image file builds to the same bytes twice.",
    footer = {
      "  varve verify ghcr.io/me/app:1 --targets gfx90a,gfx1100",
      "  varve verify --reproducible image.yaml --locked"
    })
final class VerifyCommand extends Subcommand {
  private static final String TARGETS = "--targets";

  @Parameters(
      paramLabel = "IMAGE",
      description = "An image, named as for inspect; with --reproducible, an image file.")
  private String subject;

  @Option(names = "--exempt", paramLabel = "GLOB", description = "Leave these files unchecked.")
  private List<String> exempt = new ArrayList<>();

  @Option(
      names = "--strict",
      description =
          "Fail also on warnings, on what cannot be read, and if no device code is proven.")
  private boolean strict;

  @Option(
      names = "--reproducible",
      description = "Build twice with no cache, and name each file that differs.")
  private boolean reproducible;

  @Option(names = "--json", description = "Print the result as one JSON object.")
  private boolean json;

  @Mixin private RecipeOptions recipe;
  @Mixin private BuildOptions how;
  @Mixin private CommonOptions common;
  @Spec private CommandSpec spec;

  @Override
  public Integer call() throws IOException {
    boolean passed = reproducible ? buildTwice() : checkImage();
    return passed ? 0 : Main.FAILED;
  }

  private boolean checkImage() throws IOException {
    refuseBuildOptions();
    String list = spec.commandLine().getParseResult().matchedOptionValue(TARGETS, null);
    Targets targets = list == null ? Targets.NONE : Targets.parse(list);
    if (list != null && targets.isEmpty()) {
      throw new InputException("--targets is empty; name the GPUs, as in gfx90a,gfx1100");
    }
    Globs unchecked = Globs.of(exempt);
    ImageVerifier.Result result;
    try (Session session = common.open(host())) {
      Image image = session.image(subject);
      result = ImageVerifier.verify(image, targets, unchecked, session.store().scratch());
    }
    VerifyReport report = new VerifyReport(result, targets, strict);
    out().print(json ? Json.pretty(report.json()) + "\n" : report.text());
    return report.passed();
  }

  private void refuseBuildOptions() {
    if (subject.endsWith(".yaml") || subject.endsWith(".yml")) {
      throw new InputException(
          subject + " is an image file; add --reproducible, or name the image that it built");
    }
    Optional<String> given =
        spec.mixins().values().stream()
            .filter(mixin -> Stream.of(recipe, how).anyMatch(one -> one.equals(mixin.userObject())))
            .flatMap(mixin -> mixin.options().stream())
            .map(OptionSpec::longestName)
            .filter(name -> !name.equals(TARGETS))
            .filter(spec.commandLine().getParseResult()::hasMatchedOption)
            .findFirst();
    if (given.isPresent()) {
      throw new InputException(given.get() + " changes a build, so it needs --reproducible");
    }
  }

  private boolean buildTwice() throws IOException {
    if (strict || !exempt.isEmpty()) {
      throw new InputException("--strict and --exempt do not go with --reproducible");
    }
    ImageFile file = recipe.read(Path.of(subject));
    try (Session session = common.open(host())) {
      Pipeline pipeline = session.pipeline(uncached(how.resolve(host()).readOnly()));
      session.notice("Build 1 of 2");
      BuildResult first = pipeline.build(file, Outputs.NONE, List.of(), false);
      session.notice("Build 2 of 2");
      BuildResult second = pipeline.build(file, Outputs.NONE, List.of(), false);
      session.endProgress();

      Image image = second.image().orElseThrow();
      ImageDiff diff = ImageDiff.of(first.image().orElseThrow(), image, session.store().scratch());
      List<String> unshipped = differingUnshipped(first, second);
      if (!unshipped.isEmpty()) {
        warn("these build-only layers differ: " + String.join(", ", unshipped));
      }
      if (json) {
        ObjectNode result = Json.object().put("passed", diff.identical());
        result.put("digest", image.manifest().digest().toString()).set("diff", Json.tree(diff));
        out().println(Json.pretty(result));
      } else if (diff.identical()) {
        out().println("Reproducible: both builds gave " + image.manifest().digest());
      } else {
        out().print(new DiffReport(diff).text() + "Not reproducible: the two builds differ.\n");
      }
      return diff.identical();
    }
  }

  /** They leave the image as it is, but make the layers that need them miss a shared cache. */
  private static List<String> differingUnshipped(BuildResult first, BuildResult second) {
    List<Digest> again = second.layers().stream().map(LayerReport::content).toList();
    return first.layers().stream()
        .filter(layer -> !layer.shipped() && !again.contains(layer.content()))
        .map(LayerReport::name)
        .toList();
  }

  private static Options uncached(Options given) {
    return new Options(
        /* noCache= */ true,
        given.locked(),
        given.runtime(),
        given.slim(),
        given.keepFailed(),
        given.packing(),
        given.cache(),
        given.jobs(),
        given.parallel(),
        given.secrets());
  }
}
