/** Shared utilities: exceptions, sizes, the fixed timestamp, threads, locks and atomic writes. */
@NullMarked
package dev.varve;

import org.jspecify.annotations.NullMarked;
