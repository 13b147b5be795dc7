package dev.varve.builder.pipeline;

import dev.varve.format.compress.Codec;
import dev.varve.format.layer.Packing;
import dev.varve.storage.cache.CacheOptions;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * How layers are made and kept.
 *
 * @param noCache run every step, and with empty cache mounts
 * @param locked refuse whatever the lock file does not pin
 * @param runtime ship only the runtime part of each layer
 * @param slim cut other GPUs' code out of libraries, whatever the image file says
 * @param tests run the image's tests
 * @param keepFailed keep a failed step's files in the engine, for a shell
 * @param jobs the cores that steps share, if not the engine's
 * @param parallel the most steps at once, if not the default
 */
public record Options(
    boolean noCache,
    boolean locked,
    boolean runtime,
    boolean slim,
    boolean tests,
    boolean keepFailed,
    Packing packing,
    Optional<CacheOptions> cache,
    OptionalInt jobs,
    OptionalInt parallel,
    Map<String, byte[]> secrets) {
  /**
   * Far below the 10 GB that ghcr.io takes, and small enough to send again after a broken upload.
   */
  public static final long DEFAULT_MAX_LAYER_SIZE = 2_000_000_000L;

  /**
   * These options for an image of Varve's own, which has no lock and is packed as any node can
   * pull.
   */
  public Options plain() {
    return new Options(
        false,
        false,
        false,
        false,
        false,
        false,
        new Packing(Codec.GZIP, DEFAULT_MAX_LAYER_SIZE),
        cache,
        jobs,
        parallel,
        Map.of());
  }

  /** These options for a command that must leave the registry cache as it is. */
  public Options readOnly() {
    return new Options(
        noCache,
        locked,
        runtime,
        slim,
        tests,
        keepFailed,
        packing,
        cache.map(CacheOptions::forPlanning),
        jobs,
        parallel,
        secrets);
  }
}
