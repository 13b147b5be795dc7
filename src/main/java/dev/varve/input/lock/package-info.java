/** The lock file, and which of its pins are still up to date with a recipe. */
@NullMarked
package dev.varve.input.lock;

import org.jspecify.annotations.NullMarked;
