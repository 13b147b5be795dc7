/**
 * One class for each of build, plan, lock and shell. {@link dev.varve.pipeline.Pipeline} is the way
 * in.
 */
@NullMarked
package dev.varve.pipeline;

import org.jspecify.annotations.NullMarked;
