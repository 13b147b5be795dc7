/** What every package speaks: the two kinds of error, sizes, the fixed clock, and threads. */
@NullMarked
package dev.varve;

import org.jspecify.annotations.NullMarked;
