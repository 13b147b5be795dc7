package dev.varve.cache;

import dev.varve.registry.Reference;

/**
 * A cache in a registry.
 *
 * @param downloads whether packages and sources are written to it too
 * @param mounts whether cache mounts travel through it
 */
public record CacheOptions(
    Reference repository, boolean readOnly, boolean downloads, boolean mounts) {}
