package dev.varve.builder.assemble;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.Multimaps;
import com.google.common.collect.SetMultimap;
import dev.varve.VarveException;
import dev.varve.builder.copy.AccountFiles;
import dev.varve.builder.copy.StageTrees;
import dev.varve.builder.rootfs.FileIndexes;
import dev.varve.format.layer.ListedTree;
import dev.varve.format.layer.Listing;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.cache.Packager;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;

/**
 * A layer holds its owners as numbers. Packages that are installed again may give their users
 * others, and the files of a runtime image would then belong to somebody else.
 */
record OwnerCheck(
    ResolvedImage resolved, StageTrees trees, FileIndexes indexes, Packager packager) {
  void require(List<LayerResult> shipped, Map<String, LayerResult> done) throws IOException {
    if (resolved.buildBase().isEmpty()
        && shipped.stream().noneMatch(layer -> layer.node().isRuntimeTwin())) {
      return;
    }
    Cache.Computation<Map<String, String>> users =
        Cache.Computation.once(() -> ids(trees.of(resolved.base(), shipped), "etc/passwd"));
    Cache.Computation<Map<String, String>> groups =
        Cache.Computation.once(() -> ids(trees.of(resolved.base(), shipped), "etc/group"));
    for (LayerResult layer : shipped) {
      List<Entry> owned =
          indexes.listing(layer.record()).items().stream()
              .map(Listing.Item::entry)
              .filter(entry -> entry.uid() != 0 || entry.gid() != 0)
              .filter(entry -> RuntimeBase.mayShip(layer, entry.name()))
              .toList();
      if (!owned.isEmpty()) {
        List<LayerResult> seen = new ArrayList<>(RuntimeBase.seen(layer, done));
        seen.add(layer);
        ListedTree built = trees.of(resolved.baseOf(layer.node()), seen);

        compare(layer, owned, Entry::uid, ids(built, "etc/passwd"), users.compute());
        compare(layer, owned, Entry::gid, ids(built, "etc/group"), groups.compute());
      }
    }
  }

  private static void compare(
      LayerResult layer,
      List<Entry> entries,
      ToLongFunction<Entry> id,
      Map<String, String> built,
      Map<String, String> image) {
    SetMultimap<String, String> names =
        Multimaps.invertFrom(Multimaps.forMap(built), LinkedHashMultimap.create());
    for (Entry entry : entries) {
      String number = Long.toString(id.applyAsLong(entry));
      Set<String> owners = names.get(number);
      boolean stays = owners.stream().anyMatch(name -> number.equals(image.get(name)));
      boolean misleads =
          image.containsValue(number) || owners.stream().anyMatch(image::containsKey);
      if (!owners.isEmpty() && !stays && misleads) {
        throw new VarveException(
            "%s: %s gave %s to %s by the number %s, which means somebody else in the runtime image. Set owners in the 'run' of the layer that installs the packages, which is done again for that image"
                .formatted(
                    layer.node().layer().position(),
                    layer.name(),
                    entry.name(),
                    owners.iterator().next(),
                    number));
      }
    }
  }

  private Map<String, String> ids(ListedTree tree, String file) throws IOException {
    return AccountFiles.numbers(new ImageText(packager).lines(tree, Name.of(file)));
  }
}
