package dev.varve.builder.rootfs;

import static java.util.stream.Collectors.toCollection;

import dev.varve.InputException;
import dev.varve.format.layer.Part;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.storage.cache.Packager;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Keeps an image within Docker's limit of blobs, by merging a layer's smallest ones. */
public record LayerLimit(Packager packager) {
  /** {@code maxLayerDepth} in Docker's layer store. */
  public static final int MOST = 125;

  /** Refuses an image that no merging could help, before any of its steps runs. */
  public static void refuseEarly(ResolvedImage image) {
    int base = image.base().layers().size();
    int deepest =
        image.graph().nodes().stream().mapToInt(node -> node.sees().size()).max().orElse(0);
    int own = Math.max(image.graph().shipped().size(), deepest);
    // Which lines of a Dockerfile make a blob is not known yet.
    if (image.stages().isEmpty() && own > 0 && base + own + 1 > MOST) {
      throw new InputException(
          "the base has %d layers, the image stacks %d on them and one for ld.so.cache, and Docker pulls at most %d; join some layers, or use a flatter base"
              .formatted(base, own, MOST));
    }
  }

  /** The parts of each layer, with no more than {@code room} in all. */
  public List<List<Part>> fit(List<List<Part>> layers, int room) throws IOException {
    List<List<List<Part>>> runs = new ArrayList<>();
    layers.forEach(
        parts -> runs.add(parts.stream().map(List::of).collect(toCollection(ArrayList::new))));
    for (int excess = layers.stream().mapToInt(List::size).sum() - room; excess > 0; excess--) {
      joinSmallest(runs);
    }
    List<List<Part>> fitted = new ArrayList<>();
    for (List<List<Part>> layer : runs) {
      List<Part> parts = new ArrayList<>();
      for (List<Part> run : layer) {
        parts.add(run.size() == 1 ? run.get(0) : packager.merged(run));
      }
      fitted.add(parts);
    }
    return fitted;
  }

  private static void joinSmallest(List<List<List<Part>>> runs) {
    List<List<Part>> smallest = List.of();
    for (List<List<Part>> layer : runs) {
      for (int i = 0; i + 2 <= layer.size(); i++) {
        if (smallest.isEmpty() || size(layer.subList(i, i + 2)) < size(smallest)) {
          smallest = layer.subList(i, i + 2);
        }
      }
    }
    if (!smallest.isEmpty()) {
      List<Part> joined = smallest.stream().flatMap(List::stream).toList();
      smallest.clear();
      smallest.add(joined);
    }
  }

  private static long size(List<List<Part>> runs) {
    return runs.stream().flatMap(List::stream).mapToLong(Part::tarSize).sum();
  }
}
