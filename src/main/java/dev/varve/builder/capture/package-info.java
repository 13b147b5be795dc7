/** What of a step's changes may enter its layer. */
@NullMarked
package dev.varve.builder.capture;

import org.jspecify.annotations.NullMarked;
