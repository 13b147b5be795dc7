package dev.varve.builder.rootfs;

import static java.util.stream.Collectors.toCollection;

import dev.varve.InputException;
import dev.varve.format.layer.Grouping;
import dev.varve.format.layer.Part;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.storage.cache.Packager;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Keeps an image within Docker's limit of blobs, by merging a layer's smallest ones. */
public record LayerLimit(Packager packager) {
  /** {@code maxLayerDepth} in Docker's layer store. */
  public static final int MOST = 125;

  /**
   * Others build on an image, so small blobs of packages are joined while it has more than this.
   */
  private static final int FAIR_SHARE = 60;

  /** Joining more than this would cost every update too much. */
  private static final long SMALL = 4 * Grouping.LARGE;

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
    return fit(layers, room, room);
  }

  /** The same for an image that ships, whose base has so many blobs. */
  public List<List<Part>> fitOnBase(List<List<Part>> layers, int base) throws IOException {
    return fit(layers, FAIR_SHARE - base, MOST - base);
  }

  private List<List<Part>> fit(List<List<Part>> layers, int fair, int room) throws IOException {
    List<List<List<Part>>> runs = new ArrayList<>();
    layers.forEach(
        parts -> runs.add(parts.stream().map(List::of).collect(toCollection(ArrayList::new))));
    int count = layers.stream().mapToInt(List::size).sum();
    while (count > fair && joinSmallest(runs, this::areSmallGroups)) {
      count--;
    }
    while (count > room && joinSmallest(runs, pair -> true)) {
      count--;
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

  private boolean areSmallGroups(List<List<Part>> pair) {
    List<Part> parts = pair.stream().flatMap(List::stream).toList();
    return size(pair) <= Math.min(SMALL, packager.packing().maxSize())
        && parts.stream().allMatch(part -> part.slice().isEmpty() && !part.group().isEmpty());
  }

  /** Says whether any two neighbours were allowed to join. */
  private static boolean joinSmallest(
      List<List<List<Part>>> runs, Predicate<List<List<Part>>> allowed) {
    List<List<Part>> smallest = List.of();
    for (List<List<Part>> layer : runs) {
      for (int i = 0; i + 2 <= layer.size(); i++) {
        List<List<Part>> pair = layer.subList(i, i + 2);
        if ((smallest.isEmpty() || size(pair) < size(smallest)) && allowed.test(pair)) {
          smallest = pair;
        }
      }
    }
    if (!smallest.isEmpty()) {
      List<Part> joined = smallest.stream().flatMap(List::stream).toList();
      smallest.clear();
      smallest.add(joined);
    }
    return !smallest.isEmpty();
  }

  private static long size(List<List<Part>> runs) {
    return runs.stream().flatMap(List::stream).mapToLong(Part::tarSize).sum();
  }
}
