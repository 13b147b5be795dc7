/** What a recipe says, once its files are read and its parameters are resolved. */
@NullMarked
package dev.varve.recipe;

import org.jspecify.annotations.NullMarked;
