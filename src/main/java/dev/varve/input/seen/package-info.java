/** What a build has read from the host and from registries, for its stamp. */
@NullMarked
package dev.varve.input.seen;

import org.jspecify.annotations.NullMarked;
