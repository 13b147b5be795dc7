/** The values in a recipe file, each with its position, and the expression language. */
@NullMarked
package dev.varve.recipe.expr;

import org.jspecify.annotations.NullMarked;
