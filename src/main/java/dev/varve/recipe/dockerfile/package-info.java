/** The syntax of Dockerfiles, as BuildKit reads it: instructions, flags, heredocs and variables. */
@NullMarked
package dev.varve.recipe.dockerfile;

import org.jspecify.annotations.NullMarked;
