/** Finds what would make an image fail when it runs, with no engine and no GPU. */
@NullMarked
package dev.varve.inspect.check;

import org.jspecify.annotations.NullMarked;
