/** Finds what would make an image fail when it runs, with no engine and no GPU. */
@NullMarked
package dev.varve.check;

import org.jspecify.annotations.NullMarked;
