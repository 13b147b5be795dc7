/** Cuts a finished image or a wheel down to some GPUs. */
@NullMarked
package dev.varve.builder.slim;

import org.jspecify.annotations.NullMarked;
