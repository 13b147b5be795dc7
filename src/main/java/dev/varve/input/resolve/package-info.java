/** Joins an image file with its base and its lock. */
@NullMarked
package dev.varve.input.resolve;

import org.jspecify.annotations.NullMarked;
