/**
 * What is inside an image: tar entries, and how they are normalised, split, compressed and merged.
 *
 * <p>Everything here streams. Names are bytes, and no layer is held in memory or unpacked.
 */
@NullMarked
package dev.varve.layer;

import org.jspecify.annotations.NullMarked;
