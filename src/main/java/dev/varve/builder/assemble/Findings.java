package dev.varve.builder.assemble;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Iterables;
import dev.varve.builder.rootfs.FileIndexes;
import dev.varve.builder.slim.Saving;
import dev.varve.builder.step.Exports;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.gpu.rocm.Wanted;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.inspect.SlimEstimate;
import dev.varve.inspect.check.CheckedImage;
import dev.varve.inspect.check.Finding;
import dev.varve.inspect.check.ImageCheck;
import dev.varve.recipe.FindingKind;
import dev.varve.recipe.Layer;
import dev.varve.recipe.Packages;
import dev.varve.recipe.Policy;
import dev.varve.recipe.Recipe;
import dev.varve.recipe.Settings;
import dev.varve.recipe.plan.Node;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Gathers what is wrong with a build's layers and image. The verdict on an image is cached. */
public record Findings(ResolvedImage resolved, Cache cache, ShippedFiles files) {
  /**
   * What the check of an image found.
   *
   * @param slimSaves about how many bytes slimming would still take out of it
   */
  public record Verdict(List<Finding> findings, long slimSaves) {}

  /** What is wrong with each layer by itself. */
  public List<Finding> ofLayers(List<LayerResult> done) throws IOException {
    List<Finding> findings = new ArrayList<>();
    for (LayerResult layer : done) {
      if (layer.record().noDeviceCode()) {
        String message =
            layer.name()
                + " says 'hip: true', but none of its files holds device code. Install its programs outside /src, turn on the project's HIP option, or remove 'hip'";
        Finding.Severity severity = Finding.Severity.errorIf(shipsBinaries(layer));
        findings.add(
            new Finding(FindingKind.NO_DEVICE_CODE, severity, layer.name(), layer.name(), message));
      }
      if (hasOnlySources(layer.node())) {
        String message =
            layer.name()
                + " has only 'sources', which lie in /src and never ship. To copy them, add a line such as 'files: [{from: ., to: /opt/app}]'";
        findings.add(Finding.warning(FindingKind.NO_EFFECT, layer.name(), layer.name(), message));
      }
      Layer.Output output = layer.node().layer().output();
      List<String> idle = layer.record().unmatched();
      findings.addAll(
          unmatched(layer, "include", idle.stream().filter(output.include()::contains).toList()));
      findings.addAll(
          unmatched(layer, "exclude", idle.stream().filter(output.exclude()::contains).toList()));
    }
    return notAllowed(findings);
  }

  /** A layer of headers or data may want no more than the list of targets. */
  private boolean shipsBinaries(LayerResult layer) throws IOException {
    FileIndexes indexes = files.indexes();
    Descriptor exports = layer.record().exports();
    return (layer.node().shipped()
            && indexes.load(layer.record(), layer.node().cacheFolders()).hasBinaries())
        || (exports != null
            && Exports.index(exports, indexes.blobs(), indexes.store().scratch()).hasBinaries());
  }

  private static boolean hasOnlySources(Node node) {
    return !node.work().sources().isEmpty()
        && !node.runsScripts()
        && !node.installsPackages()
        && node.work().files().isEmpty()
        && node.layer().output().export().isEmpty();
  }

  /**
   * What is wrong with the image that ships.
   *
   * @param image the assembled one, or what slimming made of that
   * @param savings what slimming did
   */
  public Verdict ofImage(
      Assembler.Assembled assembled,
      Image image,
      Cache.Computation<CheckedImage> checked,
      List<Saving> savings,
      boolean runtime)
      throws IOException {
    List<Finding> findings = new ArrayList<>();
    for (LayerResult layer : assembled.shipped()) {
      Optional.ofNullable(assembled.thinning().selections().get(layer.name()))
          .ifPresent(
              selection -> findings.addAll(unmatched(layer, "runtime", selection.unmatched())));
    }
    if (runtime
        && resolved.buildBase().isEmpty()
        && resolved.recipe().layers().stream().noneMatch(Findings::hasRuntimePart)) {
      String message =
          "--runtime changes nothing, since no layer has a runtime part. Give the layers with compilers and libraries 'runtime: needed', or patterns of the files to keep";
      findings.add(Finding.warning(FindingKind.NO_EFFECT, "--runtime", "", message));
    }
    Verdict verdict = check(assembled, image, checked);
    findings.addAll(verdict.findings());
    Set<String> explained = verdict.findings().stream().map(Finding::subject).collect(toSet());
    for (Saving saving : savings) {
      saving
          .warning()
          .filter(any -> !explained.contains(saving.path()))
          .ifPresent(
              text -> findings.add(Finding.warning(FindingKind.UNCUT, saving.path(), "", text)));
    }
    return new Verdict(notAllowed(findings), verdict.slimSaves());
  }

  private static boolean hasRuntimePart(Layer layer) {
    return layer.output().runtime().isPresent()
        || layer.work().packages().flatMap(Packages::runtime).isPresent();
  }

  private Verdict check(
      Assembler.Assembled assembled, Image image, Cache.Computation<CheckedImage> checked)
      throws IOException {
    Recipe recipe = resolved.recipe();
    // A base that is only passed on has nothing wrong that it did not have, and is not read.
    if (assembled.shipped().isEmpty()
        && recipe.targets().isEmpty()
        && recipe.accounts().isEmpty()
        && recipe.settings().equals(Settings.NONE)) {
      return new Verdict(List.of(), 0);
    }
    Wanted wanted = Wanted.of(recipe.targets(), recipe.keepTargets(), resolved.environment());
    List<Object> layers = files.identity(assembled.shipped());
    Digest key = Cache.key("findings", ImageCheck.RULES, image.manifest().digest(), wanted, layers);
    Cache.Computation<Verdict> check =
        () -> {
          CheckedImage shipping = checked.compute();
          return new Verdict(
              new ImageCheck(shipping).findings(resolved.effectiveTargets(), files.baseFaults()),
              recipe.targets().isEmpty()
                  ? 0
                  : new SlimEstimate(shipping.contents()).savedFor(wanted));
        };
    return cache.computeIfAbsent(key, Verdict.class, check, verdict -> List.of());
  }

  /**
   * Shortens the check that is to come, by reading the layers that are done and warming up on them.
   */
  public void prepare(List<LayerResult> done) throws IOException {
    List<LayerResult> shipped = shipped(done);
    if (!shipped.isEmpty()) {
      checkOf(shipped).warmUp();
    }
  }

  private static List<LayerResult> shipped(List<LayerResult> done) {
    return done.stream().filter(layer -> layer.node().shipped()).toList();
  }

  private ImageCheck checkOf(List<LayerResult> shipped) throws IOException {
    return new ImageCheck(files.of(shipped, resolved.base().config()));
  }

  /**
   * The kernels that the finished layers of a failed build lack. A GPU that a library does not know
   * is often why a step above it failed.
   */
  public List<Finding> missingKernels(List<LayerResult> done) throws IOException {
    List<LayerResult> shipped = shipped(done);
    if (shipped.stream()
        .flatMap(layer -> layer.record().parts().stream())
        .allMatch(resolved::ships)) {
      return List.of();
    }
    return notAllowed(checkOf(shipped).deviceCode(resolved.effectiveTargets())).stream()
        .filter(finding -> finding.kind() == FindingKind.MISSING_KERNELS)
        .toList();
  }

  private List<Finding> notAllowed(List<Finding> findings) {
    Policy policy = resolved.recipe().policy();
    // Docker would build a Dockerfile whatever is found.
    return findings.stream()
        .filter(finding -> !policy.allows(finding.kind(), finding.subject()))
        .map(finding -> resolved.stages().isPresent() ? finding.asWarning() : finding)
        .toList();
  }

  private static List<Finding> unmatched(LayerResult layer, String key, List<String> patterns) {
    String text =
        "the %s pattern '%s' matches none of the files that %s writes. Correct it or remove it";
    List<Finding> found = new ArrayList<>();
    for (String pattern :
        Iterables.filter(patterns, layer.node().layer().output().userWritten()::contains)) {
      String message = text.formatted(key, pattern, layer.name());
      found.add(Finding.warning(FindingKind.UNMATCHED_PATTERN, pattern, layer.name(), message));
    }
    return found;
  }
}
