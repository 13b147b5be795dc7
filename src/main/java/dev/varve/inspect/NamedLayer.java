package dev.varve.inspect;

import com.google.common.base.Splitter;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Image;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A recipe's layer in a built image, where it may be several OCI layers.
 *
 * @param origin the command that made it, in an image that is not Varve's
 * @param first the index of its first blob in the manifest
 */
record NamedLayer(
    String name, List<String> needs, String origin, int first, List<Descriptor> blobs) {
  static final String NAME = "dev.varve.layer";
  static final String NEEDS = "dev.varve.needs";
  static final String SLICE = "dev.varve.slice";

  private static final String BASE = "base";

  /** In Varve's images unnamed blobs are the base. In others each is a layer on the one below. */
  static List<NamedLayer> of(Image image) {
    List<Descriptor> blobs = image.manifest().layers();
    List<String> names = names(image);
    List<String> origins = image.config().layerOrigins();
    boolean varves = isVarves(image);
    List<NamedLayer> layers = new ArrayList<>();
    for (int first = 0; first < blobs.size(); ) {
      int end = first + 1;
      while (end < blobs.size() && names.get(end).equals(names.get(first))) {
        end++;
      }
      List<String> below = names.subList(0, first);
      List<String> needs =
          varves
              ? needs(blobs.get(first).annotations(), below)
              : below.subList(Math.max(0, first - 1), first);
      String origin = varves ? "" : origins.get(first);
      layers.add(new NamedLayer(names.get(first), needs, origin, first, blobs.subList(first, end)));
      first = end;
    }
    return layers;
  }

  /** The name of the layer that each blob belongs to. */
  static List<String> names(Image image) {
    boolean varves = isVarves(image);
    List<String> names = new ArrayList<>();
    for (Descriptor blob : image.manifest().layers()) {
      names.add(
          blob.annotations().getOrDefault(NAME, varves ? BASE : "layer " + (names.size() + 1)));
    }
    return names;
  }

  private static boolean isVarves(Image image) {
    return image.manifest().layers().stream()
        .anyMatch(blob -> blob.annotations().containsKey(NAME));
  }

  /** A layer that needs nothing in the image stands on the base. */
  private static List<String> needs(Map<String, String> annotations, List<String> below) {
    List<String> needs =
        Splitter.on(',')
            .splitToStream(annotations.getOrDefault(NEEDS, ""))
            .filter(below::contains)
            .toList();
    return needs.isEmpty() && below.contains(BASE) ? List.of(BASE) : needs;
  }
}
