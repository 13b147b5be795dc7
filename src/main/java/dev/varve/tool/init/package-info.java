/** {@code varve init}: a project's first image file. */
@NullMarked
package dev.varve.tool.init;

import org.jspecify.annotations.NullMarked;
