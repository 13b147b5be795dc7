package dev.varve.storage.cache;

import dev.varve.storage.registry.Reference;

/**
 * A cache in a registry.
 *
 * @param downloads whether packages and sources are written to it too
 * @param mounts whether cache mounts travel through it
 * @param planning whether no step will run, so that a wrong miss costs nothing
 */
public record CacheOptions(
    Reference repository, boolean readOnly, boolean downloads, boolean mounts, boolean planning) {
  public CacheOptions(Reference repository, boolean readOnly, boolean downloads, boolean mounts) {
    this(repository, readOnly, downloads, mounts, /* planning= */ false);
  }

  /** This cache as {@code plan} uses it. */
  public CacheOptions forPlanning() {
    return new CacheOptions(repository, true, false, false, true);
  }
}
