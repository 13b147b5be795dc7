package dev.varve.builder.rootfs;

import dev.varve.format.layer.Conflicts;
import dev.varve.format.layer.Listing;
import dev.varve.format.oci.Digest;
import dev.varve.recipe.plan.Graph;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Refuses layers that were built apart and cannot be stacked. A pass is cached. */
public record ConflictCheck(Cache cache, BlobFetcher blobs) {
  public void check(Graph graph, List<LayerResult> stack) throws IOException {
    Optional<Digest> key = unchecked(graph, stack);
    if (key.isEmpty()) {
      return;
    }
    blobs.fetch(stack.stream().map(layer -> layer.record().listing()).toList());
    List<Conflicts.Named> listings = new ArrayList<>();
    for (LayerResult layer : stack) {
      listings.add(
          new Conflicts.Named(layer.name(), Listing.load(layer.record().listing(), blobs)));
    }
    Conflicts.check(listings, graph::sees);
    cache.save(key.get(), true, List.of());
  }

  /** The key under which a pass of these layers would be cached, unless they are known to pass. */
  public Optional<Digest> unchecked(Graph graph, List<LayerResult> stack) throws IOException {
    List<LayerResult> layers =
        stack.stream().filter(layer -> !layer.record().parts().isEmpty()).toList();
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
            "stackable",
            layers.stream().map(layer -> layer.record().content()).toList(),
            unrelated);
    return cache.find(key, Boolean.class).isPresent() ? Optional.empty() : Optional.of(key);
  }
}
