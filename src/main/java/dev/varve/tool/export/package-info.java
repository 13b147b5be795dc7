/** Writes a recipe as a Dockerfile and its context, which build without Varve. */
@NullMarked
package dev.varve.tool.export;

import org.jspecify.annotations.NullMarked;
