/** Cache records and their blobs, in the store and in a registry. */
@NullMarked
package dev.varve.cache;

import org.jspecify.annotations.NullMarked;
