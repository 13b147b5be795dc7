/** One class for each command. Results go to stdout, and progress to stderr. */
@NullMarked
package dev.varve.cli;

import org.jspecify.annotations.NullMarked;
