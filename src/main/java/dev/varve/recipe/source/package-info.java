/** Where a layer's sources and an image's base come from. */
@NullMarked
package dev.varve.recipe.source;

import org.jspecify.annotations.NullMarked;
