/**
 * One class for each command, and the only code that prints. Results go to stdout, progress to
 * stderr.
 */
@NullMarked
package dev.varve.cli;

import org.jspecify.annotations.NullMarked;
