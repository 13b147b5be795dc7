/**
 * One class for each of build, plan, lock and shell. {@link dev.varve.builder.pipeline.Pipeline} is
 * the way in.
 */
@NullMarked
package dev.varve.builder.pipeline;

import org.jspecify.annotations.NullMarked;
