/** The lock file, and which of its pins still answer a recipe. */
@NullMarked
package dev.varve.lock;

import org.jspecify.annotations.NullMarked;
