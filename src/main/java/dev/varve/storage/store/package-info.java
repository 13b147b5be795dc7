/**
 * The local store: blobs, cache records, notes, logs and scratch space in one folder that several
 * processes share. Nothing in it is precious, so whatever is found damaged counts as absent.
 */
@NullMarked
package dev.varve.storage.store;

import org.jspecify.annotations.NullMarked;
