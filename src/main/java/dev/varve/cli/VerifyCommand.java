package dev.varve.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.InputException;
import dev.varve.builder.pipeline.BuildResult;
import dev.varve.builder.pipeline.Options;
import dev.varve.builder.pipeline.Outputs;
import dev.varve.builder.pipeline.Pipeline;
import dev.varve.cli.options.BuildOptions;
import dev.varve.cli.options.RecipeOptions;
import dev.varve.cli.report.DiffReport;
import dev.varve.cli.report.VerifyReport;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.Globs;
import dev.varve.gpu.rocm.Targets;
import dev.varve.inspect.ImageDiff;
import dev.varve.inspect.check.ImageVerifier;
import dev.varve.recipe.yaml.ImageFile;
import dev.varve.storage.progress.LayerReport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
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
        "Check that any image or wheel would start and has code for some GPUs, or that an"
            + " image file builds to the same bytes twice.",
    footer = {
      "  varve verify ghcr.io/me/app:1 --targets gfx90a,gfx1100",
      "  varve verify app-1.0-cp313-cp313-linux_x86_64.whl --image ghcr.io/me/base:1",
      "  varve verify --reproducible image.yaml --locked"
    })
final class VerifyCommand extends Subcommand {
  private static final String TARGETS = "--targets";

  @Parameters(
      paramLabel = "IMAGE",
      description =
          "An image, named as for inspect, or a wheel; with --reproducible, an image file.")
  private String subject;

  @Option(
      names = "--image",
      paramLabel = "IMAGE",
      description = "For a wheel: the image that it is meant for.")
  private @Nullable String meantFor;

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
      Path scratch = session.scratch();
      result =
          meantFor == null
              ? ImageVerifier.verify(session.image(subject), targets, unchecked, scratch)
              : ImageVerifier.verify(
                  Path.of(subject), session.image(meantFor), targets, unchecked, scratch);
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
    if (subject.endsWith(".whl") == (meantFor == null)) {
      throw new InputException(
          "a wheel is verified against the image that it is meant for, as in: varve verify app.whl --image IMAGE");
    }
    if (meantFor != null && !Files.isRegularFile(Path.of(subject))) {
      throw new InputException("there is no file " + subject);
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
    if (strict || !exempt.isEmpty() || meantFor != null) {
      throw new InputException("--strict, --exempt and --image do not go with --reproducible");
    }
    ImageFile file = recipe.read(Path.of(subject));
    try (Session session = common.open(host())) {
      Options uncached = how.resolve(host()).readOnly(Options.Flag.NO_CACHE, Options.Flag.NO_TESTS);
      Pipeline pipeline = session.pipeline(uncached);
      session.notice("Build 1 of 2");
      BuildResult first = pipeline.build(file, Outputs.NONE, List.of(), false);
      session.notice("Build 2 of 2");
      BuildResult second = pipeline.build(file, Outputs.NONE, List.of(), false);
      session.endProgress();

      Image image = second.image().orElseThrow();
      ImageDiff diff = ImageDiff.of(first.image().orElseThrow(), image, session.scratch());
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
}
