/** What a Dockerfile means: its stages, compiled to the layers of a graph. */
@NullMarked
package dev.varve.recipe.stage;

import org.jspecify.annotations.NullMarked;
