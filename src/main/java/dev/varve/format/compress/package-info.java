/** gzip and zstd, on all cores and with the same bytes for any number of them. */
@NullMarked
package dev.varve.format.compress;

import org.jspecify.annotations.NullMarked;
