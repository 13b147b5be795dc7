/** Makes one layer: its key, its inputs, its script, and the capture of its changes. */
@NullMarked
package dev.varve.builder.step;

import org.jspecify.annotations.NullMarked;
