package dev.varve.builder.slim;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What became of one library, or of the kernel files that one folder had for other GPUs.
 *
 * @param note why other GPUs' code stays
 */
public record Saving(String path, long before, long after, @Nullable String note) {
  /** One row for each path, the largest saving first. */
  static List<Saving> merged(List<Saving> all) {
    Map<String, Saving> byPath = new TreeMap<>();
    all.forEach(one -> byPath.merge(one.path, one, Saving::plus));
    return byPath.values().stream()
        .sorted(Comparator.comparingLong(Saving::saved).reversed())
        .toList();
  }

  public static long total(List<Saving> all) {
    return all.stream().mapToLong(Saving::saved).sum();
  }

  public static List<String> warnings(List<Saving> all) {
    return all.stream().flatMap(one -> one.warning().stream()).toList();
  }

  public Optional<String> warning() {
    return Optional.ofNullable(note).map(why -> path + " keeps other GPUs' code: " + why);
  }

  public long saved() {
    return before - after;
  }

  private Saving plus(Saving other) {
    return new Saving(
        path, before + other.before, after + other.after, note == null ? other.note : note);
  }
}
