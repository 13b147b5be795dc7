/** What to build, in which order, under which keys and with how many jobs, with no I/O. */
@NullMarked
package dev.varve.recipe.plan;

import org.jspecify.annotations.NullMarked;
