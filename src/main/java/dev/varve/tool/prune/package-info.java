/** Frees a CI runner's disk of software that an image build does not need. */
@NullMarked
package dev.varve.tool.prune;

import org.jspecify.annotations.NullMarked;
