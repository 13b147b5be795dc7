/** Where steps run. {@link dev.varve.sandbox.Runner} is the way in. */
@NullMarked
package dev.varve.sandbox;

import org.jspecify.annotations.NullMarked;
