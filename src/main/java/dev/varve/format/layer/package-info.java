/** Layers: normalising, splitting into blobs, listings, and stacking. None is held in memory. */
@NullMarked
package dev.varve.format.layer;

import org.jspecify.annotations.NullMarked;
