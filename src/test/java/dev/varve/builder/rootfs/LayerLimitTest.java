package dev.varve.builder.rootfs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.compress.Codec;
import dev.varve.format.layer.Grouping;
import dev.varve.format.layer.Packing;
import dev.varve.format.layer.Part;
import dev.varve.format.layer.Parts;
import dev.varve.format.layer.Slicing;
import dev.varve.format.tar.Name;
import dev.varve.storage.cache.BadBlobs;
import dev.varve.storage.cache.BlobFetcher;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.Packager;
import dev.varve.storage.store.Store;
import dev.varve.testing.Members;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LayerLimitTest {
  @Test
  void pastItsShareAnImageJoinsSmallPackagesAndKeepsSlicesAndTheRestApart(@TempDir Path folder)
      throws IOException {
    try (Store store = Store.open(folder);
        BlobFetcher blobs = new BlobFetcher(store, null, new BadBlobs(), event -> {})) {
      Packager packager =
          new Packager(
              new Packing(Codec.GZIP, 1 << 30),
              store,
              blobs,
              new Cache(store, blobs, Optional.empty()));
      Grouping grouping =
          new Grouping(Map.of(Name.of("a"), "a", Name.of("b"), "b", Name.of("c"), "c"));
      Slicing slicing = new Slicing(Map.of(Name.of("kernel"), "gfx90a"), Set.of(), grouping, 0);
      List<List<Part>> layers =
          List.of(
              packager
                  .write(Members.of("a=1", "b=2", "c=3", "kernel=4", "status=5"), slicing)
                  .parts());
      LayerLimit limit = new LayerLimit(packager);

      assertThat(limit.fitOnBase(layers, 55)).isEqualTo(layers);
      List<Part> joined = limit.fitOnBase(layers, 100).get(0);
      assertThat(joined).hasSize(3).endsWith(layers.get(0).get(3), layers.get(0).get(4));
      assertThat(Members.lines(sink -> Parts.read(joined.subList(0, 1), blobs, sink)))
          .containsExactly("a=1", "b=2", "c=3");
      assertThat(limit.fitOnBase(layers, LayerLimit.MOST - 1).get(0)).hasSize(1);
    }
  }
}
