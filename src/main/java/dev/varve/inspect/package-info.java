/** Reads finished images and layers: what is in them, whether it can run, and how two differ. */
@NullMarked
package dev.varve.inspect;

import org.jspecify.annotations.NullMarked;
