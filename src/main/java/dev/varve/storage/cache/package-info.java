/** Cache records and their blobs, in the store and in a registry. */
@NullMarked
package dev.varve.storage.cache;

import org.jspecify.annotations.NullMarked;
