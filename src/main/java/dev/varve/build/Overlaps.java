package dev.varve.build;

import dev.varve.layer.Conflicts;
import dev.varve.layer.Listing;
import dev.varve.oci.Digest;
import dev.varve.plan.Graph;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Refuses layers that were built apart and cannot be stacked. A pass is cached, so that listings
 * need no download.
 */
final class Overlaps {
  private final Cache cache;
  private final Blobs blobs;

  Overlaps(Cache cache, Blobs blobs) {
    this.cache = cache;
    this.blobs = blobs;
  }

  void check(Graph graph, List<Done> stack) throws IOException {
    Optional<Digest> key = unchecked(graph, stack);
    if (key.isEmpty()) {
      return;
    }
    blobs.fetch(stack.stream().map(layer -> layer.built().listing()).toList());
    List<Conflicts.Named> listings = new ArrayList<>();
    for (Done layer : stack) {
      listings.add(new Conflicts.Named(layer.name(), Listing.load(layer.built().listing(), blobs)));
    }
    Conflicts.check(listings, graph::sees);
    cache.save(key.get(), true, List.of());
  }

  /** The key under which a pass of these layers would be cached, unless they are known to pass. */
  Optional<Digest> unchecked(Graph graph, List<Done> stack) throws IOException {
    List<Done> layers = stack.stream().filter(layer -> !layer.built().parts().isEmpty()).toList();
    List<List<Integer>> unrelated = new ArrayList<>();
    for (int upper = 0; upper < layers.size(); upper++) {
      for (int lower = 0; lower < upper; lower++) {
        if (!graph.sees(layers.get(upper).name(), layers.get(lower).name())) {
          unrelated.add(List.of(upper, lower));
        }
      }
    }
    if (unrelated.isEmpty()) {
      return Optional.empty();
    }
    Digest key =
        Cache.key(
            "stackable", layers.stream().map(layer -> layer.built().content()).toList(), unrelated);
    return cache.find(key, Boolean.class).isPresent() ? Optional.empty() : Optional.of(key);
  }
}
