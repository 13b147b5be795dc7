/** The options that several commands share, and what they mean together. */
@NullMarked
package dev.varve.cli.options;

import org.jspecify.annotations.NullMarked;
