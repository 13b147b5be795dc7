/** Layers: normalising, splitting into blobs, listings, and stacking. None is held in memory. */
@NullMarked
package dev.varve.layer;

import org.jspecify.annotations.NullMarked;
