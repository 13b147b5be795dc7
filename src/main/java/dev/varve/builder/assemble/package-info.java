/** Stacks finished layers into an image, checks it, and describes it in attestations. */
@NullMarked
package dev.varve.builder.assemble;

import org.jspecify.annotations.NullMarked;
