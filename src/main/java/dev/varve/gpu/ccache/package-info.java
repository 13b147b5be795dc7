/** The compile cache that runs inside a step. */
@NullMarked
package dev.varve.gpu.ccache;

import org.jspecify.annotations.NullMarked;
