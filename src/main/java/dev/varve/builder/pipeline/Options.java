package dev.varve.builder.pipeline;

import com.google.common.collect.Sets;
import dev.varve.format.compress.Codec;
import dev.varve.format.layer.Packing;
import dev.varve.storage.cache.CacheOptions;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/**
 * How layers are made and kept.
 *
 * @param jobs the cores that steps share, if not the engine's
 * @param parallel the most steps at once, if not the default
 */
public record Options(
    Set<Flag> flags,
    Packing packing,
    Optional<CacheOptions> cache,
    OptionalInt jobs,
    OptionalInt parallel,
    Map<String, byte[]> secrets) {
  /** Far below the 10 GB that ghcr.io takes, and small enough to send again after a failure. */
  public static final long DEFAULT_MAX_LAYER_SIZE = 2_000_000_000L;

  /** A way in which a build departs from the usual one. */
  public enum Flag {
    /** Run every step, and with empty cache mounts. */
    NO_CACHE,
    /** Refuse whatever the lock file does not pin. */
    LOCKED,
    /** Ship only the runtime part of each layer. */
    RUNTIME,
    /** Cut other GPUs' code out of libraries, whatever the image file says. */
    SLIM,
    /** Ship blobs by package in place of the layers of the base and the steps. */
    REPACK,
    NO_TESTS,
    /** Keep a failed step's files in the runner, for a shell. */
    KEEP_FAILED
  }

  public boolean has(Flag flag) {
    return flags.contains(flag);
  }

  /** For an image of Varve's own, which has no lock and is packed as any node can pull. */
  public Options plain() {
    Packing usual = new Packing(Codec.GZIP, DEFAULT_MAX_LAYER_SIZE);
    return new Options(Set.of(Flag.NO_TESTS), usual, cache, jobs, parallel, Map.of());
  }

  /** For a command that must leave the registry cache as it is. */
  public Options readOnly(Flag... more) {
    Set<Flag> all = Sets.union(flags, Set.of(more));
    return new Options(all, packing, cache.map(CacheOptions::forPlanning), jobs, parallel, secrets);
  }
}
