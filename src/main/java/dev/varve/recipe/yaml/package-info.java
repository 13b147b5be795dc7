/** Reads image and layer files into a {@link dev.varve.recipe.Recipe}. */
@NullMarked
package dev.varve.recipe.yaml;

import org.jspecify.annotations.NullMarked;
