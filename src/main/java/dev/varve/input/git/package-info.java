/** Commits, refs and histories, read with the host's git. */
@NullMarked
package dev.varve.input.git;

import org.jspecify.annotations.NullMarked;
