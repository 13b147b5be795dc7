package dev.varve.builder.step;

import dev.varve.VarveException;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Json;
import dev.varve.recipe.plan.Key;
import dev.varve.recipe.plan.KeyDiff;
import dev.varve.storage.cache.CacheFormatV1;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.store.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;

/** The last key of each layer of an image file, against which a cache miss is explained. */
public final class KeyHistory {
  /** A layer's last key, and the size that it gave. */
  public record Last(Key key, long size, long stored) {}

  private final Store store;
  private final Path lockFile;

  /** An image goes by the path of its lock, which each cell of a matrix has to itself. */
  public KeyHistory(Store store, Path lockFile) {
    this.store = store;
    this.lockFile = lockFile.toAbsolutePath().normalize();
  }

  public Optional<Last> last(String layer) throws IOException {
    try {
      return store
          .note(note(layer))
          .map(bytes -> Json.read(bytes, Last.class, "a note"))
          .map(last -> new Last(CacheFormatV1.redacted(last.key()), last.size(), last.stored()));
    } catch (VarveException damaged) {
      return Optional.empty(); // Only an explanation is lost.
    }
  }

  String whyMissing(Task task) throws IOException {
    Optional<KeyDiff> diff = last(task.name()).map(last -> new KeyDiff(last.key(), task.key()));
    return diff.isEmpty()
        ? "not built before"
        : diff.get().reason().orElse("it is no longer in the cache");
  }

  void remember(Task task, LayerRecord built) throws IOException {
    long stored = built.blobs().stream().mapToLong(Descriptor::size).sum();
    byte[] last = Json.bytes(new Last(task.key(), built.size(), stored));
    if (!Arrays.equals(last, store.note(note(task.name())).orElse(null))) {
      store.putNote(note(task.name()), last);
    }
  }

  private String note(String layer) {
    return "layer " + layer + " of " + lockFile;
  }
}
