package dev.varve.builder.assemble;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.varve.builder.assemble.Thinning.Selection;
import dev.varve.builder.rootfs.FileIndexes;
import dev.varve.format.layer.FolderLinks;
import dev.varve.format.layer.Listing;
import dev.varve.format.layer.Tree;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import dev.varve.input.resolve.ResolvedBase;
import dev.varve.recipe.Layer;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Spells each layer's {@code runtime} patterns by the real paths that the image's links lead to.
 */
public record RuntimePatterns(Cache cache, BlobFetcher blobs, FileIndexes indexes) {
  private record Selections(Map<String, Selection> layers) {}

  /** The selection of each of the {@code shipped} layers that has patterns, by its name. */
  Map<String, Selection> of(ResolvedBase base, List<LayerResult> shipped) throws IOException {
    Map<String, List<String>> written = new HashMap<>();
    for (LayerResult layer : shipped) {
      layer.node().layer().output().runtime().ifPresent(kept -> written.put(layer.name(), kept));
    }
    if (written.isEmpty()) {
      return Map.of();
    }
    Digest key =
        Cache.key(
            "runtime patterns",
            base.content(),
            shipped.stream().map(layer -> List.of(layer.name(), layer.record().content())).toList(),
            written);
    Cache.Computation<Selections> select = () -> select(base, shipped, written);
    return cache.computeIfAbsent(key, Selections.class, select, all -> List.of()).layers();
  }

  private Selections select(
      ResolvedBase base, List<LayerResult> shipped, Map<String, List<String>> written)
      throws IOException {
    Tree tree = new Tree();
    tree.apply(Listing.load(indexes.base(base).listing(), blobs), 0);
    Map<String, Listing> listings = new HashMap<>();
    for (LayerResult layer : shipped) {
      Listing listing = Listing.load(layer.record().listing(), blobs);
      listings.put(layer.name(), listing);
      tree.apply(listing, listings.size());
    }
    FolderLinks links = FolderLinks.of(tree);
    Map<String, Selection> selections = new HashMap<>();
    written.forEach(
        (name, patterns) ->
            selections.put(
                name, select(patterns, links, requireNonNull(listings.get(name)).names())));
    return new Selections(selections);
  }

  private static Selection select(List<String> written, FolderLinks links, List<Name> names) {
    Set<String> patterns = new LinkedHashSet<>();
    List<String> unmatched = new ArrayList<>();
    for (String pattern : Iterables.filter(written, one -> !one.equals(Layer.Output.NEEDED))) {
      FolderLinks.Followed followed = links.follow(pattern, link -> true);
      patterns.addAll(followed.patterns());
      patterns.addAll(followed.links());
      if (names.stream().noneMatch(Globs.of(followed.patterns())::matches)) {
        unmatched.add(pattern);
      }
    }
    return new Selection(List.copyOf(patterns), unmatched);
  }
}
