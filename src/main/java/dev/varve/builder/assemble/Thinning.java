package dev.varve.builder.assemble;

import dev.varve.format.oci.Descriptor;
import dev.varve.gpu.rocm.Targets;
import dev.varve.sandbox.imagetest.TestResult;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.cache.LayerResult;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a runtime image keeps of the layers that it filters.
 *
 * @param selections by the layers' names
 * @param database a layer with the package database of what is left, if that differs
 * @param whole what the image could do before {@code needed} thinned it, if it did
 */
public record Thinning(
    Map<String, Selection> selections, @Nullable LayerRecord database, @Nullable Baseline whole) {
  public static final Thinning NONE = new Thinning(Map.of(), null, null);

  /**
   * What stays of one layer.
   *
   * @param unmatched the patterns, as written, that keep nothing
   */
  public record Selection(List<String> patterns, List<String> unmatched) {
    Selection plus(Collection<String> more) {
      return new Selection(Stream.concat(patterns.stream(), more.stream()).toList(), unmatched);
    }
  }

  /**
   * The results that a thinned image must give again.
   *
   * @param tests those of the image file's tests
   * @param loaded those of the load test, on {@code gpus}, of the {@code files} that stay
   */
  public record Baseline(
      List<TestResult> tests, Targets gpus, List<String> files, List<TestResult> loaded) {}

  /** Absent if all of the layer stays. */
  Optional<List<String>> patterns(LayerResult layer) {
    return Optional.ofNullable(selections.get(layer.name())).map(Selection::patterns);
  }

  List<Descriptor> blobs() {
    return database == null ? List.of() : database.blobs();
  }
}
