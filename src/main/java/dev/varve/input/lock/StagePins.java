package dev.varve.input.lock;

import dev.varve.format.oci.Digest;
import dev.varve.recipe.Os;
import dev.varve.recipe.source.SourcePin;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * A Dockerfile's lock: an entry for each image and each address, by its name. Those of other
 * targets are kept.
 */
public final class StagePins {
  private final Optional<LockFile> lock;
  private final Predicate<String> update;
  private final SortedMap<String, LockFile.LayerLock> entries = new TreeMap<>();
  private final SortedSet<String> unpinned = new TreeSet<>();

  /** {@code update} picks the entries that are passed over. */
  public StagePins(Optional<LockFile> lock, Predicate<String> update) {
    this.lock = lock;
    this.update = update;
    lock.ifPresent(file -> entries.putAll(file.layers()));
  }

  public Optional<SourcePin> locked(String name) {
    return lock.filter(any -> !update.test(name))
        .map(file -> file.layers().get(name))
        .map(entry -> entry.refs().get(name));
  }

  /** Notes what a name stands for in this build. */
  public synchronized void pin(String name, SourcePin pin) {
    if (!locked(name).equals(Optional.of(pin))) {
      unpinned.add(name);
    }
    entries.put(
        name,
        new LockFile.LayerLock(
            Digest.of(name), Map.of(), List.of(pin.id()), Map.of(name, pin), List.of()));
  }

  /** The names that stand for something else than the lock says. */
  public synchronized List<String> unpinned() {
    return List.copyOf(unpinned);
  }

  public synchronized LockFile file() {
    return new LockFile(
        LockFile.BaseLock.of("the images of a Dockerfile", null, Os.parse("")),
        null,
        new TreeMap<>(entries));
  }
}
