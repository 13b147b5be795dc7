package dev.varve.builder.assemble;

import com.google.common.collect.Maps;
import dev.varve.builder.rootfs.FileIndexes;
import dev.varve.format.layer.Grouping;
import dev.varve.format.layer.Parts;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.ImageConfig;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.gpu.rocm.KernelFiles;
import dev.varve.gpu.rocm.Targets;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.inspect.LayerIndex;
import dev.varve.inspect.check.CheckedImage;
import dev.varve.inspect.check.CheckedLayer;
import dev.varve.recipe.plan.Node;
import dev.varve.storage.cache.BlobIndexes;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.cache.LayerResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** The files of an assembled image, from the indexes of its base and its layers. */
public record ShippedFiles(ResolvedImage resolved, FileIndexes indexes, BlobIndexes blobs) {
  private static final List<String> EVERYTHING = List.of("/");

  /**
   * The image that ships.
   *
   * @param image the assembled one, or what slimming made of that. Only a layer that was cut is
   *     read
   */
  public CheckedImage of(Assembler.Assembled assembled, Image image) throws IOException {
    int first = resolved.base().layers().size();
    List<LayerIndex> cutBase = ifCut(assembled, image, 0, first, List.of());
    List<CheckedLayer> layers =
        new ArrayList<>(
            List.of(cutBase.isEmpty() ? base() : CheckedLayer.ofBase(LayerIndex.flatten(cutBase))));
    for (int i = 0; i < assembled.shipped().size(); i++) {
      LayerResult built = assembled.shipped().get(i);
      CheckedLayer layer = asShipped(built, assembled.thinning().patterns(built));
      int end = first + assembled.blobCounts().get(i);
      List<LayerIndex> cut = ifCut(assembled, image, first, end, layer.mounts());
      layers.addAll(cut.isEmpty() ? List.of(layer) : cut.stream().map(layer::with).toList());
      first = end;
    }
    for (Map.Entry<String, LayerRecord> layer : assembled.finishing().entrySet()) {
      LayerIndex index = indexes.load(layer.getValue(), List.of());
      layers.add(new CheckedLayer(layer.getKey(), index, Set.of(), Optional.empty()));
    }
    return new CheckedImage(layers, image.config());
  }

  /** The base and some whole layers, of which no image has been made. */
  CheckedImage of(List<LayerResult> shipped, ImageConfig config) throws IOException {
    List<CheckedLayer> layers = new ArrayList<>(List.of(base()));
    for (LayerResult layer : shipped) {
      layers.add(asShipped(layer, Optional.empty()));
    }
    return new CheckedImage(layers, config);
  }

  Set<String> baseFaults() throws IOException {
    return Set.copyOf(indexes.base(resolved.base()).faults());
  }

  private CheckedLayer base() throws IOException {
    return CheckedLayer.ofBase(indexes.load(indexes.base(resolved.base())));
  }

  /** The indexes of a range of blobs; none if they are all as they were assembled. */
  private List<LayerIndex> ifCut(
      Assembler.Assembled assembled, Image image, int first, int end, List<String> mounts)
      throws IOException {
    List<Digest> before = assembled.image().config().diffIds().subList(first, end);
    List<LayerIndex> cut = new ArrayList<>();
    if (!before.equals(image.config().diffIds().subList(first, end))) {
      for (int blob = first; blob < end; blob++) {
        cut.add(blobs.of(image, blob, mounts));
      }
    }
    return cut;
  }

  /** Leaves out of a layer's index what packaging and the targets leave out of its blobs. */
  private CheckedLayer asShipped(LayerResult layer, Optional<List<String>> only)
      throws IOException {
    LayerIndex whole = indexes.load(layer.record(), layer.node().cacheFolders());
    Optional<CheckedLayer.Made> step = step(layer.node());
    if (only.isEmpty() && layer.record().parts().stream().allMatch(resolved::ships)) {
      return new CheckedLayer(layer.name(), whole, Set.of(), step);
    }
    Predicate<Name> keep = only.isPresent() ? Globs.of(only.get())::matches : name -> true;
    Targets targets = resolved.shippedTargets();
    Map<Name, String> slices =
        Parts.slicing(whole.listing(), keep, KernelFiles::slice, Grouping.NO_PACKAGES).slices();
    Set<Name> otherGpus =
        Set.copyOf(
            Maps.filterValues(slices, slice -> !KernelFiles.serves(slice, targets)).keySet());
    Set<Name> omitted = new HashSet<>(otherGpus);
    whole.listing().files().stream().filter(keep.negate()).forEach(omitted::add);
    return new CheckedLayer(
        layer.name(),
        new LayerIndex(whole.listing().only(keep, otherGpus), whole.facts()),
        omitted,
        step);
  }

  private Optional<CheckedLayer.Made> step(Node node) {
    return node.work().actions().isEmpty()
            && node.work().pip().isEmpty()
            && node.work().files().isEmpty()
        ? Optional.empty()
        : Optional.of(new CheckedLayer.Made(node.cacheFolders(), Globs.of(exempt(node))));
  }

  /** A layer with targets of its own has been held to those. */
  private List<String> exempt(Node node) {
    return node.layer()
        .hip()
        .map(hip -> hip.targets().equals(resolved.recipe().targets()) ? hip.exempt() : EVERYTHING)
        .orElse(List.of());
  }

  /** All that decides {@link #of} besides the image's digest, for a cache key. */
  List<Object> identity(List<LayerResult> shipped) {
    List<Object> all = new ArrayList<>();
    for (LayerResult layer : shipped) {
      Node node = layer.node();
      Digest content = layer.record().content();
      all.add(
          List.of(node.name(), content, node.cacheFolders(), step(node).isPresent(), exempt(node)));
    }
    return all;
  }
}
