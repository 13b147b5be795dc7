/** Cuts a finished image or a wheel down to some GPUs. */
@NullMarked
package dev.varve.slim;

import org.jspecify.annotations.NullMarked;
