package dev.varve.inspect.check;

import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Image;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.inspect.LayerIndex;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A layer of an image that is to be checked, or one blob of it.
 *
 * @param name empty for the base
 * @param index what the image holds of it
 * @param omitted the files that it has and the image lacks, by its targets or as a runtime image
 * @param step absent if no script and no pip made it
 */
public record CheckedLayer(String name, LayerIndex index, Set<Name> omitted, Optional<Made> step) {
  /**
   * What is known of a step that may have built files of its own.
   *
   * @param mounts its cache folders
   * @param exempt the files whose device code need not serve the image's targets
   */
  public record Made(List<String> mounts, Globs exempt) {
    static final Made UNKNOWN = new Made(List.of(), Globs.of(List.of()));
  }

  public static CheckedLayer ofBase(LayerIndex index) {
    return new CheckedLayer("", index, Set.of(), Optional.empty());
  }

  /** The blobs of any image. Those that Varve did not make count as its base. */
  public static List<CheckedLayer> of(Image image, List<LayerIndex> blobs) {
    List<CheckedLayer> layers = new ArrayList<>();
    for (Descriptor blob : image.manifest().layers()) {
      String name = blob.annotations().getOrDefault("dev.varve.layer", "");
      Optional<Made> step = name.isEmpty() ? Optional.empty() : Optional.of(Made.UNKNOWN);
      layers.add(new CheckedLayer(name, blobs.get(layers.size()), Set.of(), step));
    }
    return layers;
  }

  public CheckedLayer with(LayerIndex other) {
    return new CheckedLayer(name, other, omitted, step);
  }

  public List<String> mounts() {
    return step.map(Made::mounts).orElse(List.of());
  }
}
