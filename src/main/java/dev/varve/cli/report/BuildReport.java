package dev.varve.cli.report;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.Sizes;
import dev.varve.builder.pipeline.BuildResult;
import dev.varve.builder.pipeline.Judgement;
import dev.varve.builder.pipeline.Outputs;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Json;
import dev.varve.inspect.check.Finding;
import dev.varve.recipe.BuildFile;
import dev.varve.recipe.FindingKind;
import dev.varve.recipe.stage.Dockerfile;
import dev.varve.sandbox.imagetest.TestResult;
import dev.varve.storage.progress.LayerReport;
import dev.varve.storage.registry.Reference;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A finished build, for people and for scripts. {@code imageId} is what the engine knows a loaded
 * image by.
 */
public record BuildReport(
    BuildFile file, BuildResult result, Outputs outputs, Optional<Digest> imageId) {
  private static final int SHOWN_OF_A_KIND = 20;

  /** What the slimming of a small image would save is not worth a line. */
  private static final long LEAST_SAVING_SHOWN = 1_000_000;

  public String cell() {
    return file.cell();
  }

  /** A warning for each finding that is no error. */
  public List<String> warnings() {
    return findings(Finding.Severity.WARNING);
  }

  /** As many as anyone would read. */
  private List<String> findings(Finding.Severity severity) {
    List<String> lines = new ArrayList<>();
    for (FindingKind kind : FindingKind.values()) {
      List<Finding> found =
          result.judgement().findings().stream()
              .filter(one -> one.kind() == kind && one.severity() == severity)
              .toList();
      found.stream().limit(SHOWN_OF_A_KIND).forEach(finding -> lines.add(finding.text()));
      if (found.size() > SHOWN_OF_A_KIND) {
        lines.add(
            "and %d more of the kind %s, which --json lists"
                .formatted(found.size() - SHOWN_OF_A_KIND, kind));
      }
    }
    return lines;
  }

  public BuildReport repeated() {
    return new BuildReport(file, result.repeated(), outputs, imageId);
  }

  /** Why the build wrote nothing; none if it did. */
  public List<String> errors() {
    if (!result.refused()) {
      return List.of();
    }
    Judgement judgement = result.judgement();
    String build = "the build" + (cell().isEmpty() ? "" : " of " + cell());
    List<String> errors = new ArrayList<>(findings(Finding.Severity.ERROR));
    List<TestResult> failed = judgement.tests().stream().filter(TestResult::failed).toList();
    failed.forEach(
        test -> errors.add("the test " + TestReport.explain(test, /* withOutput= */ true)));
    if (!failed.isEmpty()) {
      errors.add(
          build + " has " + counted(failed.size(), "failed test") + ", so nothing was written");
    } else {
      long count =
          judgement.findings().stream().filter(one -> one.fails(judgement.strict())).count();
      String found =
          judgement.strict()
              ? "is strict and has " + counted(count, "finding")
              : "has " + counted(count, "error");
      errors.add(
          build
              + " "
              + found
              + ", so nothing was written"
              + (file instanceof Dockerfile
                  ? ""
                  : ". To accept one, list its [name] under 'allow' in the image file"));
    }
    return errors.stream().map(Formats::printable).toList();
  }

  private static String counted(long count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }

  /** The image, unless there is none or it was refused. */
  private Optional<Image> image() {
    return result.image().filter(unused -> !result.refused());
  }

  public String summary() {
    List<List<String>> rows =
        new ArrayList<>(List.of(List.of("LAYER", "STATUS", "SIZE", "TIME", "REASON")));
    for (LayerReport layer : result.layers()) {
      String name = layer.name() + (layer.shipped() ? "" : " (not shipped)");
      String time = layer.built() ? Formats.duration(layer.time()) : "";
      rows.add(List.of(name, status(layer), Sizes.format(layer.size()), time, layer.reason()));
    }
    StringBuilder text =
        new StringBuilder(result.layers().isEmpty() ? "" : "\n" + Formats.table(rows) + "\n");
    for (LayerReport layer : result.layers()) {
      layer
          .compiles()
          .ifPresent(counts -> text.append("In %s, %s.\n".formatted(layer.name(), counts)));
    }
    if (result.image().isPresent()) {
      Image image = result.image().get();
      int blobs = image.manifest().layers().size();
      text.append("The image is %s in %d blobs.\n".formatted(Sizes.format(size(image)), blobs));
    }
    BuildResult.OtherGpus others = result.otherGpus();
    if (others.leftOut() > 0) {
      text.append("Left out " + Sizes.format(others.leftOut()) + " of kernels for other GPUs.\n");
    }
    if (others.slimSaves() >= LEAST_SAVING_SHOWN) {
      text.append(
          "--slim would save about "
              + Sizes.format(others.slimSaves())
              + " of other GPUs' code that is still in it.\n");
    }
    if (!result.judgement().tests().isEmpty()) {
      text.append(new TestReport(result.judgement().tests(), /* simulated= */ true).summary());
    }
    if (!result.unpinned().isEmpty()) {
      text.append(
          "Not pinned: %s. See 'varve lock'.\n".formatted(String.join(", ", result.unpinned())));
    }
    outputs.layout().ifPresent(folder -> text.append("Wrote ").append(folder.path()).append('\n'));
    outputs.files().forEach(file -> text.append("Wrote ").append(file.path()).append('\n'));
    outputs.push().forEach(reference -> text.append("Pushed ").append(reference).append('\n'));
    result.exported().forEach(exported -> text.append("Exported ").append(exported).append('\n'));
    if (outputs.export().isPresent() && result.exported().isEmpty()) {
      text.append("warning: no layer exports anything; name files under a layer's 'export'\n");
    }
    return text.toString();
  }

  public String howToRun(boolean privateEngine) {
    String name = outputs.load().get(0);
    if (privateEngine) {
      return "Loaded %s into a private engine, which now stops. Start Docker and build again (no step will rerun), then: docker run --rm %s\n"
          .formatted(name, name);
    }
    return "Loaded %s. Run it with: docker run --rm %s\n"
        .formatted(String.join(", ", outputs.load()), name);
  }

  public String digestLine() {
    return image()
        .map(image -> (image.manifest().digest() + " " + cell()).strip() + "\n")
        .orElse("");
  }

  public ObjectNode json() {
    ObjectNode root = Json.object();
    image().ifPresent(image -> root.put("digest", image.manifest().digest().toString()));
    image().ifPresent(image -> root.put("size", size(image)));
    image()
        .ifPresent(
            image ->
                root.put("config", image.manifest().config().digest().toString())
                    .set("descriptor", Json.tree(image.manifest().descriptor())));
    imageId.ifPresent(id -> root.put("imageId", id.toString()));
    ArrayNode layers = root.putArray("layers");
    for (LayerReport layer : result.layers()) {
      ObjectNode one = layers.addObject().put("name", layer.name()).put("status", status(layer));
      one.put("reason", layer.reason()).put("shipped", layer.shipped());
      one.put("content", layer.content().toString()).put("size", layer.size());
      one.put("seconds", layer.time().toMillis() / 1000.0);
    }
    root.put("leftOut", result.otherGpus().leftOut())
        .put("slimSaves", result.otherGpus().slimSaves());
    root.set("tests", Json.tree(result.judgement().tests()));
    result.unpinned().forEach(root.putArray("unpinned")::add);
    outputs.push().stream().map(Reference::toString).forEach(root.putArray("pushed")::add);
    outputs.load().forEach(root.putArray("loaded")::add);
    result.exported().stream().map(Path::toString).forEach(root.putArray("exported")::add);
    return root.put("refused", result.refused())
        .set("findings", json(result.judgement().findings()));
  }

  static ArrayNode json(List<Finding> findings) {
    ArrayNode list = Json.object().arrayNode();
    findings.forEach(
        finding ->
            list.addObject().put("id", finding.id()).setAll((ObjectNode) Json.tree(finding)));
    return list;
  }

  private static String status(LayerReport layer) {
    return layer.built() ? "built" : "cached";
  }

  private static long size(Image image) {
    return image.manifest().layers().stream().mapToLong(Descriptor::size).sum();
  }
}
