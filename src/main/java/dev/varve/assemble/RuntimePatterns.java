package dev.varve.assemble;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.collect.Iterables;
import dev.varve.cache.BlobFetcher;
import dev.varve.cache.Cache;
import dev.varve.cache.LayerResult;
import dev.varve.inspect.LayerIndex;
import dev.varve.layer.FolderLinks;
import dev.varve.layer.Listing;
import dev.varve.layer.Tree;
import dev.varve.oci.Digest;
import dev.varve.recipe.Layer;
import dev.varve.resolve.ResolvedBase;
import dev.varve.rootfs.FileIndexes;
import dev.varve.tar.Globs;
import dev.varve.tar.Name;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Spells each layer's {@code runtime} patterns by the real paths that the image's links lead to.
 */
public record RuntimePatterns(Cache cache, BlobFetcher blobs, FileIndexes indexes) {
  /**
   * What a runtime image keeps of one layer.
   *
   * @param unmatched the patterns, as written, that keep nothing
   */
  record Selection(
      @JsonProperty("patterns") List<String> patterns,
      @JsonProperty("unmatched") List<String> unmatched) {}

  private record Selections(@JsonProperty("layers") Map<String, Selection> layers) {}

  /**
   * The selection of each of the {@code shipped} layers that has patterns, by its name.
   *
   * @param commands the programs that the image starts
   */
  Map<String, Selection> of(ResolvedBase base, List<LayerResult> shipped, List<String> commands)
      throws IOException {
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
    if (written.values().stream().anyMatch(patterns -> patterns.contains(Layer.Output.NEEDED))) {
      key = Cache.key("needed files", key, commands, NeededFiles.OPENED);
    }
    Cache.Computation<Selections> select =
        () -> withNeeded(select(base, shipped, written), base, shipped, commands);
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

  private Selections withNeeded(
      Selections given, ResolvedBase base, List<LayerResult> shipped, List<String> commands)
      throws IOException {
    if (shipped.stream().noneMatch(RuntimePatterns::keepsNeeded)) {
      return given;
    }
    List<LayerIndex> layers = new ArrayList<>(List.of(indexes.load(indexes.base(base))));
    Set<Name> below = new HashSet<>(layers.get(0).listing().files());
    List<Name> staying = new ArrayList<>(layers.get(0).facts().binaries().keySet());
    for (LayerResult layer : shipped) {
      LayerIndex index = indexes.load(layer.record(), layer.node().cacheFolders());
      layers.add(index);
      Selection selection = given.layers().get(layer.name());
      Predicate<Name> stays =
          selection == null ? name -> true : Globs.of(selection.patterns())::matches;
      // Half of an upgrade, such as libc without its converters, would not work.
      List<Name> files =
          index.listing().files().stream()
              .filter(keepsNeeded(layer) ? stays.or(below::contains) : stays)
              .toList();
      staying.addAll(files);
      below.addAll(files);
    }
    NeededFiles needed = new NeededFiles(LayerIndex.stack(layers));
    staying.forEach(needed::add);
    commands.forEach(needed::addProgram);

    Map<String, Selection> selections = new HashMap<>(given.layers());
    for (int i = 0; i < shipped.size(); i++) {
      if (keepsNeeded(shipped.get(i))) {
        Selection own = requireNonNull(selections.get(shipped.get(i).name()));
        List<String> more = needed.patternsFor(layers.get(i + 1).listing().files());
        selections.put(
            shipped.get(i).name(),
            new Selection(
                Stream.concat(own.patterns().stream(), more.stream()).toList(), own.unmatched()));
      }
    }
    return new Selections(selections);
  }

  private static boolean keepsNeeded(LayerResult layer) {
    return layer.node().layer().output().runtime().orElse(List.of()).contains(Layer.Output.NEEDED);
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
