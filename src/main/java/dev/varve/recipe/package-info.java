/** Image files, layer files and lock files, read into values that hold no more expressions. */
@NullMarked
package dev.varve.recipe;

import org.jspecify.annotations.NullMarked;
