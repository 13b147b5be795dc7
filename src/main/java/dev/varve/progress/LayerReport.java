package dev.varve.progress;

import dev.varve.oci.Digest;
import java.time.Duration;

/**
 * What became of one layer in a build.
 *
 * @param size its uncompressed bytes
 */
public record LayerReport(
    String name,
    boolean built,
    String reason,
    boolean shipped,
    Digest content,
    long size,
    Duration time) {}
