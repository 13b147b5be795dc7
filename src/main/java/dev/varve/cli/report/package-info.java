/** Results and progress, as text and as JSON. */
@NullMarked
package dev.varve.cli.report;

import org.jspecify.annotations.NullMarked;
