/** Copies files onto a stack of layers by their listings, with no sandbox. */
@NullMarked
package dev.varve.builder.copy;

import org.jspecify.annotations.NullMarked;
