package dev.varve.builder.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.format.compress.Codec;
import dev.varve.format.layer.LayerWriter;
import dev.varve.format.layer.Listing;
import dev.varve.format.layer.Packing;
import dev.varve.format.layer.Slicing;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.sandbox.Change;
import dev.varve.sandbox.Diff;
import dev.varve.testing.MemoryBlobs;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import org.junit.jupiter.api.Test;

class LayerChangesTest {
  private static final Change REPLACED = new Change(Change.Kind.WRITTEN, false, "", true, 0);
  private static final Name PAGES = Name.of("var/lib/rpm/__db.003");

  @Test
  void aQueryOfRpmsDatabaseChangesNothing() throws IOException {
    assertThat(written(Map.of(PAGES, REPLACED))).isEmpty();
  }

  @Test
  void anInstallRemovesThePagesThatTheBaseHasCached() throws IOException {
    assertThat(written(Map.of(PAGES, REPLACED, Name.of("var/lib/rpm/Packages"), REPLACED)))
        .containsExactly(Entry.whiteout(PAGES));
  }

  /** The markers alone, since the sandbox sends no file. */
  private static List<Entry> written(Map<Name, Change> changes) throws IOException {
    Diff nothing =
        new Diff() {
          @Override
          public Map<Name, Change> changes() {
            return changes;
          }

          @Override
          public void copyOut(NavigableSet<Name> names, EntrySink sink) {}
        };
    try (LayerWriter writer =
        new LayerWriter(new Packing(Codec.GZIP, 1 << 20), Slicing.NONE, new MemoryBlobs())) {
      new LayerChanges(changes, changes, name -> false, name -> false)
          .write(nothing, sink -> sink, writer);
      return writer.finish().listing().items().stream().map(Listing.Item::entry).toList();
    }
  }
}
