package dev.varve.builder.pipeline;

import dev.varve.builder.step.KeyHistory;
import dev.varve.builder.step.Task;
import dev.varve.input.resolve.ResolvedBase;
import dev.varve.recipe.Pin;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Adds up what a build puts on the disk: downloads and blobs in the store, files in the engine. */
final class DiskEstimate {
  /** A layer's blobs against its files, where only those are known. */
  private static final double STORED_PER_BYTE = 0.4;

  /** A package's files against its download, where a lock does not say. */
  private static final double INSTALLED_PER_DOWNLOADED = 3.5;

  /** Blobs against downloads: packages are compressed harder than layers. */
  private static final double STORED_PER_DOWNLOADED = 1.6;

  private final Store store;
  private final List<String> unsized = new ArrayList<>();
  private long bytes;

  DiskEstimate(Store store) {
    this.store = store;
  }

  /** Adds a layer that is to be built, by the best that is known of it. */
  void add(Task task, Optional<KeyHistory.Last> last) throws IOException {
    List<Pin> pins = task.pins().orElse(List.of());
    long stated = task.node().layer().resources().size();
    if (!pins.isEmpty() && task.node().work().actions().isEmpty()) {
      add(pins);
    } else if (last.isPresent()) {
      bytes += last.get().size() + last.get().stored() + downloads(pins);
    } else if (stated > 0) {
      bytes += (long) (stated * (1 + STORED_PER_BYTE)) + downloads(pins);
    } else {
      add(pins);
      unsized.add(task.name());
    }
  }

  /** Adds what a machine with an empty store needs in order to build one layer. */
  void addWithAllBelow(ResolvedBase base, Task task, Optional<KeyHistory.Last> last)
      throws IOException {
    addCached(base, task.below());
    add(task, last);
  }

  /** Adds a base and finished layers, each both stored and unpacked. */
  void addCached(ResolvedBase base, List<LayerResult> layers) {
    base.layers().forEach(blob -> bytes += (long) (blob.size() * (1 + 1 / STORED_PER_BYTE)));
    for (LayerResult layer : layers) {
      layer.record().parts().forEach(part -> bytes += part.tarSize() + part.blob().size());
    }
  }

  void add(List<Pin> pins) throws IOException {
    bytes += downloads(pins);
    for (Pin pin : pins) {
      double installed =
          pin.installed() > 0 ? pin.installed() : pin.size() * INSTALLED_PER_DOWNLOADED;
      bytes += (long) (installed + Math.min(installed, pin.size() * STORED_PER_DOWNLOADED));
    }
  }

  long bytes() {
    return bytes;
  }

  /** The layers of which nothing is known, or only their packages. */
  List<String> unsized() {
    return List.copyOf(unsized);
  }

  private long downloads(List<Pin> pins) throws IOException {
    long missing = 0;
    for (Pin pin : pins) {
      missing += store.has(pin.blob()) ? 0 : pin.size();
    }
    return missing;
  }
}
