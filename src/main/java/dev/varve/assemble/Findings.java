package dev.varve.assemble;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.collect.Maps;
import dev.varve.Background;
import dev.varve.cache.Cache;
import dev.varve.cache.LayerRecord;
import dev.varve.cache.LayerResult;
import dev.varve.check.CheckedLayer;
import dev.varve.check.Finding;
import dev.varve.check.ImageCheck;
import dev.varve.inspect.LayerIndex;
import dev.varve.layer.Parts;
import dev.varve.oci.Digest;
import dev.varve.oci.ImageConfig;
import dev.varve.plan.BuildUnit;
import dev.varve.recipe.FindingKind;
import dev.varve.recipe.Policy;
import dev.varve.resolve.ResolvedImage;
import dev.varve.rocm.KernelFiles;
import dev.varve.rocm.Targets;
import dev.varve.rootfs.FileIndexes;
import dev.varve.tar.Globs;
import dev.varve.tar.Name;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Gathers what is wrong with a build's layers and image. The verdict on an image is cached. */
public record Findings(ResolvedImage resolved, Cache cache, FileIndexes indexes) {
  /** Compressed, those of about 50,000 files. */
  private static final long SMALL_LISTINGS = 2_500_000;

  private record Verdict(@JsonProperty("findings") List<Finding> findings) {}

  /** The findings that the image file does not allow. {@code done} is in order. */
  public List<Finding> of(List<LayerResult> done, Optional<Assembler.Assembled> assembled)
      throws IOException {
    List<Finding> findings = new ArrayList<>();
    for (LayerResult layer : done) {
      if (layer.record().noDeviceCode()) {
        String message =
            layer.name()
                + " says 'hip: true', but none of its files holds device code. Turn on the project's HIP option, or remove 'hip'";
        findings.add(new Finding(FindingKind.NO_DEVICE_CODE, layer.name(), layer.name(), message));
      }
      findings.addAll(unmatched(layer, "exclude", layer.record().unmatched()));
      assembled
          .map(image -> image.selections().get(layer.name()))
          .ifPresent(
              selection -> findings.addAll(unmatched(layer, "runtime", selection.unmatched())));
    }
    if (assembled.isPresent()) {
      findings.addAll(
          ofImage(done.stream().filter(layer -> layer.node().shipped()).toList(), assembled.get()));
    }
    return notAllowed(findings);
  }

  /**
   * The kernels that the finished layers of a failed build lack. A GPU that a library does not know
   * is often why a step above it failed.
   */
  public List<Finding> missingKernels(List<LayerResult> done) throws IOException {
    List<LayerResult> shipped = done.stream().filter(layer -> layer.node().shipped()).toList();
    if (shipped.stream()
        .flatMap(layer -> layer.record().parts().stream())
        .allMatch(resolved::ships)) {
      return List.of();
    }
    List<Finding> all = check(shipped, Map.of(), Optional.empty(), resolved.base().config());
    return notAllowed(all).stream().filter(it -> it.kind() == FindingKind.MISSING_KERNELS).toList();
  }

  /**
   * Checks the layers that are done, and drops the result. Java then has the code compiled by the
   * time that the whole image is checked, which matters after a short step on a small image.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The real check meets a failure again.
  public void warmUp(List<LayerResult> done) {
    List<LayerResult> shipped = done.stream().filter(layer -> layer.node().shipped()).toList();
    long listed = shipped.stream().mapToLong(layer -> layer.record().listing().size()).sum();
    if (!shipped.isEmpty() && listed < SMALL_LISTINGS) {
      Background.once(
          "warm-up",
          () ->
              indexes.hasBase(resolved.base())
                  ? check(shipped, Map.of(), Optional.empty(), resolved.base().config())
                  : List.of());
    }
  }

  private List<Finding> notAllowed(List<Finding> findings) {
    Policy policy = resolved.recipe().policy();
    return findings.stream()
        .filter(finding -> !policy.allows(finding.kind(), finding.subject()))
        .toList();
  }

  private static List<Finding> unmatched(LayerResult layer, String key, List<String> patterns) {
    return patterns.stream()
        .filter(layer.node().layer().output().userWritten()::contains)
        .map(
            pattern ->
                new Finding(
                    FindingKind.UNMATCHED_PATTERN,
                    pattern,
                    layer.name(),
                    "the %s pattern '%s' matches none of the files that %s writes. Correct it or remove it"
                        .formatted(key, pattern, layer.name())))
        .toList();
  }

  private List<Finding> ofImage(List<LayerResult> shipped, Assembler.Assembled assembled)
      throws IOException {
    if (shipped.isEmpty()) {
      return List.of();
    }

    Digest key =
        Cache.key(
            "findings",
            ImageCheck.RULES,
            assembled.image().manifest().digest(),
            resolved.effectiveTargets(),
            shipped.stream()
                .map(layer -> List.of(layer.record().content(), layer.node().cacheFolders()))
                .toList());
    ImageConfig config = assembled.image().config();
    Cache.Computation<Verdict> check =
        () -> new Verdict(check(shipped, assembled.selections(), assembled.linkerCache(), config));
    return cache.computeIfAbsent(key, Verdict.class, check, verdict -> List.of()).findings();
  }

  private List<Finding> check(
      List<LayerResult> shipped,
      Map<String, RuntimePatterns.Selection> selections,
      Optional<LayerRecord> linkerCache,
      ImageConfig config)
      throws IOException {
    FileIndexes.BaseIndex base = indexes.base(resolved.base());
    List<CheckedLayer> layers = new ArrayList<>();
    for (LayerResult layer : shipped) {
      layers.add(asShipped(layer, Optional.ofNullable(selections.get(layer.name()))));
    }
    if (linkerCache.isPresent()) {
      LayerIndex index = indexes.load(linkerCache.get(), List.of());
      layers.add(CheckedLayer.whole(BuildUnit.LINKER_CACHE.name(), index));
    }
    return ImageCheck.of(indexes.load(base), layers, config)
        .findings(resolved.effectiveTargets(), Set.copyOf(base.faults()));
  }

  /** Leaves out of a layer's index what packaging and the targets leave out of its blobs. */
  private CheckedLayer asShipped(LayerResult layer, Optional<RuntimePatterns.Selection> selection)
      throws IOException {
    List<String> mounts = layer.node().cacheFolders();
    LayerIndex whole = indexes.load(layer.record(), mounts);
    if (selection.isEmpty() && layer.record().parts().stream().allMatch(resolved::ships)) {
      return new CheckedLayer(layer.name(), whole, Set.of(), mounts);
    }
    Predicate<Name> keep =
        selection.isPresent() ? Globs.of(selection.get().patterns())::matches : name -> true;
    Targets targets = resolved.shippedTargets();
    Map<Name, String> slices = Parts.slicing(whole.listing(), keep, KernelFiles::slice).slices();
    Set<Name> otherGpus =
        Set.copyOf(
            Maps.filterValues(slices, slice -> !KernelFiles.serves(slice, targets)).keySet());
    Set<Name> omitted = new HashSet<>(otherGpus);
    whole.listing().files().stream().filter(keep.negate()).forEach(omitted::add);
    return new CheckedLayer(
        layer.name(),
        new LayerIndex(whole.listing().only(keep, otherGpus), whole.facts()),
        omitted,
        mounts);
  }
}
