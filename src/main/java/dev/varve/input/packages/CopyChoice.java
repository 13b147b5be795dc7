package dev.varve.input.packages;

import dev.varve.recipe.Pin;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Decides, for one build, which packages are worth the time and the disk of a quick copy. */
final class CopyChoice {

  /** Below this, starting xz costs about as much as it saves. */
  private static final long SMALLEST = 128 << 10;

  /** A layer with no more downloads than this is too small to save on. */
  private static final long SMALL_LAYER = 8 << 20;

  /** A copy takes more work than it saves in one install, so it needs cores that would be idle. */
  private static final int ENOUGH_CORES = 4;

  /**
   * What a layer needs of the disk, against its files: they, their blobs, and an engine's twins.
   */
  private static final int NEEDED_PER_INSTALLED = 3;

  private static final int INSTALLED_PER_DOWNLOADED = 6;
  private static final int ZSTD_PER_XZ = 2;

  private final int cores;
  private final Map<Pin, Boolean> decided = new HashMap<>();
  private long room;

  /** {@code room} is the disk for all copies, those of earlier builds included. */
  CopyChoice(int cores, long room) {
    this.cores = cores;
    this.room = room;
  }

  /** Decides on a layer's debs or rpms, in their order. What was decided before stays so. */
  synchronized void add(List<Pin> packages, long freeDisk) {
    long downloads = packages.stream().mapToLong(Pin::size).sum();
    long spare =
        freeDisk - NEEDED_PER_INSTALLED * packages.stream().mapToLong(CopyChoice::installed).sum();
    boolean sparing = downloads > SMALL_LAYER;
    long left = sparing ? Math.min(spare, downloads) : spare;
    boolean pays = !sparing || cores >= ENOUGH_CORES;
    for (Pin pin : packages) {
      long size = pin.kind() == Pin.Kind.DEB ? pin.size() * ZSTD_PER_XZ : installed(pin);
      boolean fits = pays && pin.size() >= SMALLEST && size <= Math.min(room, left);
      if (decided.putIfAbsent(pin, fits) == null && fits) {
        room -= size;
        left -= size;
      }
    }
  }

  synchronized boolean wants(Pin pin) {
    return decided.getOrDefault(pin, false);
  }

  private static long installed(Pin pin) {
    return pin.installed() > 0 ? pin.installed() : pin.size() * INSTALLED_PER_DOWNLOADED;
  }
}
