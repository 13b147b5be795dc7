/** What every package speaks: the two kinds of error, sizes, and the fixed clock. */
@NullMarked
package dev.varve;

import org.jspecify.annotations.NullMarked;
