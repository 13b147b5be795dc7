/**
 * Stamps: all that a build's result depended on, so that the same command can tell at once that
 * nothing has changed. This code runs before the costly start-up, and so loads as few libraries as
 * it can.
 */
@NullMarked
package dev.varve.builder.stamp;

import org.jspecify.annotations.NullMarked;
